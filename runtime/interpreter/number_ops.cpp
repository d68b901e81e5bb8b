// What the ops on scalars and vectors mean, with their loads and stores.
#include "ir/dialects/access.h"
#include "ir/dialects/array.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/structured.h"
#include "ir/dialects/vector.h"
#include "ir/dialects/weft.h"
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

int64_t lanesOf(Value vector) { return vector.type().shape()[0]; }

Action prepareConstant(Op* op) {
  const Attr value = op->attr("value");
  if (op->type().isArray()) return [=](Machine& machine) { machine.give(op, viewOf(value)); };
  Row row;
  row.numbers = mapped(iota(value.isSplat() ? 1 : lanesOf(op->result())),
                       [&](int64_t lane) { return lane == 0 ? value.scalar() : value.element(lane); });
  return [row, result = op->result()](Machine& machine) { machine.row(result) = row; };
}

Action prepareAffine(Op* op) {
  return [map = &op->attr("map").map(), operands = op->operands(), result = op->result(),
          wantsLeast = !op->is("affine.max")](Machine& machine) {
    const auto inputs = machine.rows(operands);
    for (const Row* input : inputs) input->requireWritten();
    Row& extremes = machine.row(result);
    evaluate(map->results[0], map->numDims, inputs, extremes);
    for (int at = 1; at < map->numResults(); ++at) {
      evaluate(map->results[at], map->numDims, inputs, machine.scratch);
      for (int64_t lane = 0; lane < extremes.size(); ++lane) {
        const Scalar other = machine.scratch.numbers[lane];
        if ((other.asInt() < extremes.numbers[lane].asInt()) == wantsLeast) extremes.numbers[lane] = other;
      }
    }
  };
}

void runConversion(Machine& machine, Op* op) {
  requireSignCast(op);
  Datum result = machine[op->operand(0)];
  if (op->type().isArray()) {
    Strided view = *result.view;
    view.type = op->type().dtype();
    return machine.give(op, view);
  }
  for (Scalar& number : result.row.numbers) number = number.fitted(op->type().dtype());
  machine.give(op, result);
}

void runCheck(Machine& machine, Op* op) {
  const Row& holds = machine.row(op->operand(0)).requireWritten();
  const int lane = indexOf(holds.numbers, Scalar::ofInt(0));
  if (lane < 0) return;
  const Strings numbers = mapped(op->operands(1), [&](Value number) {
    return std::to_string(machine.row(number).requireWritten()[lane].value.asInt());
  });
  fail("{}", fillMessage(op->attr("message").text(), numbers));
}

class Transfer {
 public:
  explicit Transfer(const Access& access)
      : op_(access.op()),
        array_(access.array()),
        data_(access.data()),
        mask_(access.mask()),
        rest_(access.rest()),
        indices_(access.indexOperands()),
        map_(op_->attr("map") ? &op_->attr("map").map() : nullptr),
        lanes_(access.isScalar() ? 0 : lanesOf(data_)) {}

  void operator()(Machine& machine) const {
    const Strided& view = machine.view(array_);
    if (lanes_ == 0) return move(machine, view, map_ ? locateMapped(machine) : locate(machine));
    const int64_t first = machine.integer(indices_.back());
    const bool isWhole = !mask_ || !contains(machine.row(mask_).requireWritten().numbers, Scalar::ofInt(0));
    if (!isWhole || first > view.shape.back() - lanes_) return moveEachLane(machine, view);
    move(machine, view, {locate(machine).first, view.strides.back(), lanes_});
  }

 private:
  bool isStore() const { return op_->numResults() == 0; }

  Places locate(Machine& machine) const {
    return machine.view(array_).locate(op_, machine.rows(indices_), machine.scratch);
  }

  Places locateMapped(Machine& machine) const {
    return {machine.view(array_).locate(op_, map_->evaluate(machine.integers(indices_)))};
  }

  void move(Machine& machine, const Strided& view, const Places& places) const {
    isStore() ? machine.memory().store(op_, view, places, machine.row(data_))
              : machine.memory().load(op_, view, places, machine.row(data_));
  }

  void moveEachLane(Machine& machine, const Strided& view) const {
    Ints index = machine.integers(indices_);
    Row& data = machine.row(data_);
    if (!isStore()) data.reset(lanes_);
    for (int64_t lane = 0; lane < lanes_; ++lane, index.back() = wrappingAdd(index.back(), 1)) {
      const bool isOn = !mask_ || machine.row(mask_)[lane].value.asInt() != 0;
      if (!isStore()) data.set(lane, isOn ? machine.memory().load(op_, view, index) : machine.row(rest_)[lane]);
      if (isStore() && isOn) machine.memory().store(op_, view, index, data[lane]);
    }
  }

  const Op* op_;
  Value array_;
  Value data_;
  Value mask_;
  Value rest_;
  Values indices_;
  const AffineMap* map_;
  /// 0 for a scalar.
  int64_t lanes_;
};

Action prepareAccess(Op* op) { return Transfer(Access(op)); }

void giveLanes(Machine& machine, const Op* op, FunctionRef<Element(int64_t)> element) {
  Row& result = machine.row(op->result());
  result.reset(lanesOf(op->result()));
  for (int64_t lane = 0; lane < result.size(); ++lane) result.set(lane, element(lane));
}

void runStep(Machine& machine, Op* op) {
  giveLanes(machine, op, [](int64_t lane) { return Element{Scalar::ofInt(lane)}; });
}

void runCreateMask(Machine& machine, Op* op) {
  const int64_t length = machine.integer(op->operand(0));
  giveLanes(machine, op, [&](int64_t lane) { return Element{Scalar::ofInt(lane < length ? 1 : 0)}; });
}

void runShuffle(Machine& machine, Op* op) {
  const Ints& mask = op->attr("mask").ints();
  giveLanes(machine, op, [&](int64_t lane) {
    return machine.row(op->operand(mask[lane] < count(mask) ? 0 : 1))[mask[lane] % count(mask)];
  });
}

void runReduction(Machine& machine, Op* op) {
  const DType type = op->type().dtype();
  const RowFunction combine(*op->context().findOp(combinerOfReduction(op)->name)->scalar, type, type);
  const Row& terms = machine.row(op->operand(0));
  Row& total = machine.row(op->result());
  total.assign(terms[0]);
  Row term;
  for (int64_t lane = 1; lane < lanesOf(op->operand(0)); ++lane) {
    term.assign(terms[lane]);
    combine.apply(std::array<const Row*, 2>{&total, &term}, machine.scratch);
    total = machine.scratch;
  }
}

void runLoopIndex(Machine& machine, Op* op) {
  machine.row(op->result()) = (*machine.loopIndices.back())[op->intAttr("dim")];
}

// clang-format off
constexpr Meaning kNumberMeanings[] = {
    {"arith.constant", nullptr, prepareConstant},   {"builtin.unrealized_conversion_cast", runConversion},
    {"affine.apply", nullptr, prepareAffine},       {"affine.min", nullptr, prepareAffine},
    {"affine.max", nullptr, prepareAffine},         {"linalg.index", runLoopIndex},
    {"memref.load", nullptr, prepareAccess},        {"memref.store", nullptr, prepareAccess},
    {"affine.load", nullptr, prepareAccess},        {"affine.store", nullptr, prepareAccess},
    {"vector.load", nullptr, prepareAccess},        {"vector.store", nullptr, prepareAccess},
    {"vector.maskedload", nullptr, prepareAccess},  {"vector.maskedstore", nullptr, prepareAccess},
    {"tensor.extract", nullptr, prepareAccess},     {"weft.check", runCheck},
    {"vector.reduction", runReduction},             {"vector.create_mask", runCreateMask},
    {"vector.shuffle", runShuffle},                 {"vector.step", runStep},
    {"vector.broadcast", [](Machine& m, Op* op) { m.row(op->result()).assign(m.row(op->operand(0))[0]); }},
};
// clang-format on

}  // namespace

std::span<const Meaning> numberMeanings() { return kNumberMeanings; }

Action prepareScalarOp(Op* op) {
  return [function = RowFunction(op), operands = op->operands(), result = op->result()](Machine& machine) {
    std::array<const Row*, 3> rows;
    for (size_t at = 0; at < operands.size(); ++at) rows.at(at) = &machine.row(operands[at]);
    function.apply(std::span(rows).first(operands.size()), machine.row(result));
  };
}

bool isLanewise(const Op* op) {
  if (op->has(kTerminator) || op->is("weft.check")) return true;
  if (op->numResults() != 1 || !op->type().isScalar()) return false;
  return op->def().scalar || op->has(kConstant) || isAffineArithmetic(op) || indexedLoop(op) >= 0 ||
         op->is("builtin.unrealized_conversion_cast") || (isScalarLoad(op) && !op->attr("map")) ||
         (op->has(kGivesExtent) && op->operand(1).constant());
}

}  // namespace weft
