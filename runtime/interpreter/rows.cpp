#include "runtime/interpreter/rows.h"

#include <array>

#include "ir/dialects/access.h"

namespace weft {
namespace {

constexpr int64_t kRowLength = 256;

using Row = std::array<Scalar, kRowLength>;

// The points along such a loop write separate elements, so running them together keeps the order of every sum.
Ints independentLoops(const Structured& op) {
  Ints loops = op.parallelLoops();
  for (const AffineMap& map : subrange(op.maps(), op.numInputs()))
    std::erase_if(loops, [&](int64_t loop) { return !contains(map.dims(), loop); });
  return loops;
}

bool isLinearIn(const AffineExpr& index, int loop) {
  return allOf(index.terms(), [&](const AffineTerm& term) {
    return !anyOf(term.operands, [&](const AffineExpr& inner) { return inner.usesDim(loop); });
  });
}

class RowRunner {
 public:
  RowRunner(Machine& machine, const Structured& op, const Shape& extents, const Data& operands)
      : machine_(machine),
        op_(op),
        extents_(extents),
        operands_(operands),
        along_(static_cast<int>(std::ranges::max(reversed(independentLoops(op)), {}, [&](int64_t loop) {
          return std::min(extents[loop], kRowLength / 4);
        }))) {}

  void run() {
    Shape starts = extents_;
    starts[along_] = ceilDiv(extents_[along_], kRowLength);
    forEachIndex(starts, [&](const Ints& start) {
      point_ = start;
      point_[along_] *= kRowLength;
      length_ = std::min(kRowLength, extents_[along_] - point_[along_]);
      runRow();
    });
  }

 private:
  static Ints reversed(const Ints& loops) { return {loops.rbegin(), loops.rend()}; }

  Row& rowOf(Value value) {
    const auto [entry, isNew] = rows_.try_emplace(value);
    if (isNew && !op_.op()->defines(value)) entry->second.fill(requireWritten(machine_[value].element));
    return entry->second;
  }

  // Finds the element of each point of the row in the view's memory.
  void locate(const Op* op, const Strided& view, FunctionRef<void(int axis, Row& indices)> indicesOf) {
    std::fill_n(offsets_.begin(), length_, view.offset);
    for (int axis = 0; axis < view.rank(); ++axis) {
      indicesOf(axis, indices_);
      const int64_t stride = view.strides[axis] * byteSize(view.type);
      for (int64_t at = 0; at < length_; ++at) {
        const int64_t index = indices_[at].asInt();
        if (index < 0 || index >= view.shape[axis])
          fail(op->location(), "the index {} is out of bounds on axis {} of the extents [{}]", index, axis,
               join(view.shape));
        offsets_[at] += index * stride;
      }
    }
  }

  void locateOperand(int operand) {
    locate(op_.op(), *operands_[operand].view, [&](int axis, Row& indices) {
      const AffineExpr& index = op_.maps()[operand].results[axis];
      const auto indexAt = [&](int64_t step) {
        point_[along_] += step;
        const int64_t result = index.evaluate(point_.data(), nullptr);
        point_[along_] -= step;
        return result;
      };
      const bool isLinear = isLinearIn(index, along_);
      const int64_t first = indexAt(0);
      const int64_t slope = indexAt(1) - first;
      for (int64_t at = 0; at < length_; ++at) indices[at] = Scalar::ofInt(isLinear ? first + at * slope : indexAt(at));
    });
  }

  void load(const Strided& view, Row& row) const {
    const auto* bytes = static_cast<const char*>(view.buffer->storage.data());
    for (int64_t at = 0; at < length_; ++at) row[at] = Scalar::load(bytes + offsets_[at], view.type);
  }

  void apply(const Op* op) {
    const ScalarOp& scalar = *scalarOpOf(op);
    const std::vector<const Row*> inputs =
        mapped(op->operands(), [&](Value operand) -> const Row* { return &rowOf(operand); });
    Row& results = rowOf(op->result());
    std::array<Scalar, 3> values;
    const Operands operands{values.data(), op->operand(0).type().dtype(), op->type().dtype()};
    for (int64_t at = 0; at < length_; ++at) {
      for (size_t input = 0; input < inputs.size(); ++input) values[input] = (*inputs[input])[at];
      results[at] = scalar.form == ScalarOp::Form::Select ? values[values[0].asInt() != 0 ? 1 : 2] : scalar(operands);
    }
  }

  void runOp(const Op* op) {
    if (op->def().scalar) return apply(op);
    Row& row = rowOf(op->result());
    if (op->has(kConstant)) return row.fill(op->attr("value").scalar());
    if (const int loop = indexedLoop(op); loop >= 0) {
      for (int64_t at = 0; at < length_; ++at) row[at] = Scalar::ofInt(point_[loop] + (loop == along_ ? at : 0));
      return;
    }
    const Strided& view = machine_.view(Access(op).array());
    const Values indices = Access(op).indexOperands();
    locate(op, view, [&](int axis, Row& into) { into = rowOf(indices[axis]); });
    load(view, row);
  }

  void runRow() {
    for (Value argument : op_.body().arguments()) {
      if (!argument.isUsed()) continue;
      const Datum& operand = operands_[argument.position()];
      if (!operand.view) {
        rowOf(argument).fill(requireWritten(operand.element));
        continue;
      }
      locateOperand(argument.position());
      load(*operand.view, rowOf(argument));
    }
    for (const Op* op : op_.body()) {
      if (!op->has(kTerminator)) runOp(op);
    }
    for (const Use& yielded : op_.body().back()->uses()) {
      const int output = op_.numInputs() + yielded.position();
      const Strided& view = *operands_[output].view;
      const Row& row = rowOf(yielded.value());
      locateOperand(output);
      auto* bytes = static_cast<char*>(view.buffer->storage.data());
      for (int64_t at = 0; at < length_; ++at) row[at].store(bytes + offsets_[at], view.type);
    }
  }

  Machine& machine_;
  const Structured& op_;
  const Shape& extents_;
  const Data& operands_;
  int along_;
  Ints point_;
  int64_t length_ = 0;
  ValueMap<Row> rows_;
  Row indices_;
  std::array<int64_t, kRowLength> offsets_{};
};

}  // namespace

bool suitsRows(const Structured& op) {
  for (const Op* inner : op.body()) {
    const bool isKnown = inner->def().scalar || inner->has(kConstant) || indexedLoop(inner) >= 0 ||
                         (isScalarLoad(inner) && Access(inner).array().type().isTensor());
    if (!inner->has(kTerminator) && (!isKnown || !inner->type().isScalar())) return false;
  }
  return op.isOnTensors() && !independentLoops(op).empty();
}

void runByRows(Machine& machine, const Structured& op, const Shape& extents, const Data& operands) {
  RowRunner(machine, op, extents, operands).run();
}

}  // namespace weft
