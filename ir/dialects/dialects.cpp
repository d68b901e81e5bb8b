#include "ir/dialects/dialects.h"

#include "ir/limits.h"

namespace weft {
namespace {

void verifyDim(Op* op) {
  const Type type = op->operand(0).type();
  requireArray(op, type);
  requireIndices(op, {op->operand(1), op->result()});
  require(type.rank() > 0, op, "needs an axis, but {} has none", type);
  const int64_t axis = op->operand(1).constantInt().value_or(0);
  checkValues([&] {
    require(axis >= 0 && axis < type.rank(), op, "asks for axis {}, but {} has rank {}", axis, type, type.rank());
  });
}

Folded foldDim(Op* op) {
  const Type type = op->operand(0).type();
  const int64_t axis = op->operand(1).constantInt().value_or(-1);
  if (axis < 0 || axis >= type.rank() || type.shape()[axis] == dynamic) return {};
  return Attr::number(op->type(), Scalar::ofInt(type.shape()[axis]));
}

void verifyCast(Op* op) {
  const Type from = op->operand(0).type();
  const Type to = op->type();
  if (op->is("tensor.cast") && (from.kind() == TypeKind::UnrankedTensor || to.kind() == TypeKind::UnrankedTensor)) {
    const bool areTensors =
        allOf(Types{from, to}, [](Type type) { return type.isTensor() || type.kind() == TypeKind::UnrankedTensor; });
    require(areTensors && from.element() == to.element(), op, "cannot cast {} to {}", from, to);
    return;
  }
  requireArray(op, from);
  const bool layoutsAgree =
      compatible(from.layout().strides, to.layout().strides) && compatible(from.layout().offset, to.layout().offset);
  require(compatible(from, to) && layoutsAgree, op, "cannot cast {} to {}", from, to);
}

void verifyAllocation(Op* op) {
  requireSizes(op, 0);
  require(!op->type().hasLayout(), op, "with a layout is not supported; take a memref.subview of a plain one");
}

}  // namespace

Type inferIndex(const OpState& state) { return Type::index(*state.def->context); }
Type inferElement(const OpState& state) { return state.operands.at(0).type().element(); }

void verifyLoad(Op* op) {
  requireAccess(op, 0);
  requireType(op, "its result", op->type(), op->operand(0).type().element());
}

Folded foldCast(Op* op) { return op->operand(0).type() == op->type() ? op->operand(0) : Value(); }

void requireIndices(const Op* op, const Values& values) {
  for (Value value : values)
    require(value.type().isIndex(), op, "needs an index, but %{} is {}", value.name(), value.type());
}

void requireType(const Op* op, std::string_view what, Type actual, Type wanted) {
  require(actual == wanted, op, "needs {} to be {}, not {}", what, wanted, actual);
}

void requireTypes(const Op* op, std::string_view what, const Types& actual, const Types& wanted) {
  if (actual != wanted) require(false, op, "needs {} to be ({}), not ({})", what, join(wanted), join(actual));
}

void requireArray(const Op* op, Type type) {
  const bool wantsTensor = op->name().starts_with("tensor.");
  require(wantsTensor ? type.isTensor() : type.isMemRef(), op, "needs a {}, not {}",
          wantsTensor ? "ranked tensor" : "memref", type);
}

void requireSizes(const Op* op, int first) {
  requireArray(op, op->type());
  requireIndices(op, op->operands(first));
  require(op->numOperands() - first == op->type().numDynamic(), op, "needs {} for {}, but has {}",
          counted(op->type().numDynamic(), "size"), op->type(), op->numOperands() - first);
}

void requireAccess(const Op* op, int position, int extra) {
  const Type type = op->operand(position).type();
  requireArray(op, type);
  require(!op->attr("map"), op, "takes no 'map'; affine.load and affine.store do");
  const int given = op->numOperands() - position - 1 - extra;
  require(given == type.rank(), op, "needs one index for each of the {} axes of {}, but has {}", type.rank(), type,
          given);
  requireIndices(op, op->operands(position + 1, given));
}

void requireRegion(const Op* op, const Region& region, const Types& arguments, const Types& yielded) {
  requireTypes(op, "the arguments of its region", typesOf(region.arguments()), arguments);
  require(!region.empty(), op, "needs its region to end with '{}'", op->def().terminator);
  requireTypes(region.back(), "its operands", typesOf(region.back()->operands()), yielded);
}

void requireLoopRank(const Op* op, int rank) {
  require(rank >= 1 && rank <= limits::kRank, op, "needs 1 to {} loop variables, not {}", limits::kRank, rank);
}

OpDef dimOp(std::string name) {
  return {.name = std::move(name),
          .operands = 2,
          .results = 1,
          .traits = kGivesExtent,
          .format = "{} % , % : t0",
          .infer = inferIndex,
          .verify = verifyDim,
          .fold = foldDim};
}

OpDef castOp(std::string name) {
  return {.name = std::move(name),
          .operands = 1,
          .results = 1,
          .traits = kView | kCast,
          .format = "% {} : t0 to r",
          .verify = verifyCast,
          .fold = foldCast};
}

OpDef allocationOp(std::string name) {
  OpDef def{.name = std::move(name),
            .operands = atLeast(0),
            .results = 1,
            .effect = Effect::Pinned,
            .traits = kAllocates,
            .format = "( %* ) {} : r",
            .verify = verifyAllocation};
  if (def.name.starts_with("memref.")) def.segments = [](Op* op) { return Ints{op->numOperands(), 0}; };
  return def;
}

}  // namespace weft
