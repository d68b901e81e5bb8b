// Gives each state a fixed shape. One with open extents becomes an array of its greatest shape, of which a corner is in
// use, and a further state for each of those extents. A result that extends its argument writes only the new part.
#include <map>

#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/lower/checks.h"
#include "passes/lower/passes.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

/// The length that all axes with one of a model's symbols have, and what it is in the next call.
struct SharedLength {
  Index now;
  std::optional<Index> next = {};
};

using SharedLengths = std::map<std::string, SharedLength>;

class StateCarrier {
 public:
  StateCarrier(Function function, Value state, SharedLengths& shared)
      : function_(function),
        shared_(shared),
        symbols_(function.symbolsOf(state.position())),
        state_(state),
        name_(function.argumentName(state.position())),
        type_(state.type()),
        result_(function.body().back()->uses()[function.resultFeeding(state)]),
        builder_(function.body().front()) {
    builder_.setLocation(function.op()->location());
  }

  void run() {
    requireFit();
    if (type_.isStatic()) {
      builder_.insertBefore(result_.user());
      return result_.set(castTo(builder_, result_.value(), type_));
    }
    Op* concat = appendingConcat();
    enlarge();
    concat ? appendInPlace(concat) : overwrite();
    for (int axis = 0; axis < type_.rank(); ++axis) {
      if (type_.shape()[axis] != dynamic) continue;
      if (!symbols_[axis].empty() && !isFirstToGrow(axis)) continue;
      const int position = lengths_[axis].operands()[0].position();
      function_.setArgumentAttr(position, kState, builder_.integerAttr(count(function_.returned())));
      function_.appendResult(next_[axis].materialize(builder_));
    }
  }

 private:
  // Later states with the symbol have to come out as long as the first.
  bool isFirstToGrow(int axis) {
    std::optional<Index>& next = shared_.at(symbols_[axis]).next;
    if (!next) return (next = next_[axis]).has_value();
    builder_.insertBefore(result_.user());
    checkEqual(
        builder_, next_[axis], *next,
        str("the extent '{:.60}' would be {{}} in the state '{:.60}', but {{}} in another", symbols_[axis], name_));
    return false;
  }

  void requireFit() const {
    const Type fed = result_.value().type();
    if (type_.isMemRef()) fail("the memref '{}' is written in place already, and cannot be a state", name_);
    if (fed != type_ && !(fed.isTensor() && compatible(fed, type_)))
      fail("the state '{}' is {}, but the result that feeds it is {}", name_, type_, fed);
  }

  // The op that gives the result as `concat(state, ...)`, or null.
  Op* appendingConcat() const {
    Op* op = withoutCasts(result_.value()).definingOp();
    const bool joins = op && (op->is("array.concat") || op->is("tensor.concat")) && op->parent() == &function_.body();
    return joins && withoutCasts(op->operand(0)) == state_ && type_.shape()[axisOf(op)] == dynamic ? op : nullptr;
  }

  int axisOf(const Op* concat) const {
    const Attr axis = concat->attr(concat->is("tensor.concat") ? "dim" : "axis");
    return normalizeAxis(axis.scalar().asInt(), type_.rank());
  }

  void enlarge() {
    Shape capacity = type_.shape();
    for (int axis = 0; axis < type_.rank(); ++axis) {
      bounds_.push_back(Facts::ofExtent(state_, axis));
      lengths_.emplace_back(capacity[axis] == dynamic ? addLength(axis) : Index(capacity[axis]));
      capacity[axis] = bounds_.back().most;
    }
    const std::vector<Use*> uses = state_.uses();
    function_.setArgumentAttr(state_.position(), kAxes, {});
    state_.setType(Type::tensor(capacity, type_.element()));
    past_ = cornerOf(state_, lengths_, type_).namedAfter(state_);
    for (Use* use : uses) use->set(past_);
  }

  Index addLength(int axis) {
    const std::string& symbol = symbols_[axis];
    if (shared_.contains(symbol)) return shared_.at(symbol).now;
    const std::string parameter = nameOfExtent(state_.nameOr("state"), axis);
    if (bounds_[axis].most >= limits::kElements) {
      fail("the state '{}' needs a bound on each open extent; give one with --extent {}=0..N", name_,
           symbol.empty() ? parameter : symbol);
    }
    const Value length = function_.insertArgument(function_.body().numArguments(), builder_.indexType());
    function_.setArgumentAttr(length.position(), kAxes, bounds_[axis].asAxes(builder_.context()));
    if (!symbol.empty()) shared_.emplace(symbol, SharedLength{length});
    return length.named(parameter);
  }

  Value cornerOf(Value storage, const Indices& extents, Type type) {
    return castTo(builder_, extractSlice(builder_, storage, Slice::whole(extents)), type);
  }

  void checkBounds() {
    for (int axis = 0; axis < type_.rank(); ++axis) {
      const auto [least, most] = std::pair(bounds_[axis].least, bounds_[axis].most);
      const std::string message =
          str("axis {} of the state '{:.60}' would have the extent {{}}, but must be from {} to {}", axis, name_, least,
              most);
      if (type_.shape()[axis] != dynamic) continue;
      buildCheck(builder_, compareIndices(builder_, "sge", next_[axis], least), message, {next_[axis]});
      buildCheck(builder_, compareIndices(builder_, "sle", next_[axis], most), message, {next_[axis]});
    }
  }

  Value insertChecked(Value part, Value storage, const Slice& slice) {
    const Type type = Type::tensor(extentsOf(slice.sizes), type_.element());
    const Value updated = insertSlice(builder_, castTo(builder_, part, type), storage, slice);
    checkExtents(builder_, updated.definingOp());
    return updated;
  }

  void overwrite() {
    builder_.insertBefore(result_.user());
    next_ = extentsOf(builder_, result_.value());
    for (int axis = 0; axis < type_.rank(); ++axis)
      next_[axis] = type_.shape()[axis] == dynamic ? next_[axis] : lengths_[axis];
    checkBounds();
    result_.set(insertChecked(result_.value(), state_, Slice::whole(next_)));
  }

  void appendInPlace(Op* concat) {
    const int axis = axisOf(concat);
    builder_.insertBefore(concat);
    builder_.setLocation(concat->location());
    const Indices added = mapped(concat->operands(1), [&](Value part) { return extentOf(builder_, part, axis); });
    next_ = lengths_;
    next_[axis] = std::accumulate(added.begin(), added.end(), next_[axis]);
    checkBounds();
    Value storage = state_;
    Slice slice = Slice::whole(lengths_);
    for (int at = 0; at < count(added); ++at) {
      slice.offsets[axis] = slice.offsets[axis] + std::exchange(slice.sizes[axis], added[at]);
      storage = insertChecked(concat->operand(at + 1), storage, slice);
    }
    result_.set(storage);
    concat->result().replaceUsesWith(cornerOf(storage, next_, concat->type()).namedAfter(concat->result()));
    // Later readers of the old part find it in the updated array, which spares a copy of that.
    const Value past = cornerOf(storage, lengths_, type_).namedAfter(state_);
    for (Use* use : past_.uses()) {
      if (concat->isBefore(use->user()->ancestorIn(concat->parent()))) use->set(past);
    }
    builder_.insertAfter(concat);
    concat->erase();
  }

  Function function_;
  SharedLengths& shared_;
  Strings symbols_;
  Value state_;
  std::string name_;
  Type type_;
  Use& result_;
  Builder builder_;
  std::vector<Facts> bounds_;
  /// The part in use, with its extents, and the extents for the next call.
  Value past_;
  Indices lengths_;
  Indices next_;
};

}  // namespace

void carryState(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
    SharedLengths shared;
    for (Value state : function.states())
      withLocation(function.op()->location(), [&] { StateCarrier(function, state, shared).run(); });
    if (!function.states().empty()) function.updateType();
  }
}

}  // namespace weft
