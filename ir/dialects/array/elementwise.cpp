// What each elementwise array op does to one element. The lowering and the interpreter both run these.
#include "ir/dialects/array/elementwise.h"

#include "ir/dialects/arith.h"
#include "ir/support.h"

namespace weft {
namespace {

using enum Accepts;

bool countsAsUnsigned(Type type) { return isUnsigned(type.dtype()) || type.isBool(); }
Value number(Builder& builder, Value like, int64_t value) { return builder.constant(like.type(), value); }
Value select(Builder& builder, Value condition, Value then, Value otherwise) {
  return builder.make("arith.select", {condition, then, otherwise});
}

Value isNegative(Builder& builder, Value x) {
  return compare(builder, x.type().isFloat() ? "olt" : "slt", x, number(builder, x, 0));
}
Value isNonZero(Builder& builder, Value x) {
  return compare(builder, x.type().isFloat() ? "une" : "ne", x, number(builder, x, 0));
}

Value negate(Builder& builder, const Values& x, Type /*type*/) {
  return builder.make("arith.subi", {number(builder, x[0], 0), x[0]});
}
Value invert(Builder& builder, const Values& x, Type /*type*/) {
  return builder.make("arith.xori", {x[0], number(builder, x[0], -1)});
}
Value never(Builder& builder, const Values& /*x*/, Type /*type*/) {
  return builder.constant(builder.type(DType::Bool), 0);
}

Value sign(Builder& builder, const Values& x, Type type) {
  if (countsAsUnsigned(type)) return builder.make("arith.minui", {x[0], number(builder, x[0], 1)});
  const Value isPositive = compare(builder, type.isFloat() ? "ogt" : "sgt", x[0], number(builder, x[0], 0));
  const Value below = isNegative(builder, x[0]);
  const Value rest = select(builder, below, number(builder, x[0], -1), x[0]);
  return select(builder, isPositive, number(builder, x[0], 1), rest);
}

// A remainder whose sign differs from the divisor's moves by one divisor.
Value modulo(Builder& builder, const Values& x, Type type) {
  const Value rest = builder.make(type.isFloat() ? "arith.remf" : "arith.remsi", x);
  const Value signsDiffer = builder.make("arith.xori", {isNegative(builder, rest), isNegative(builder, x[1])});
  const Value moves = builder.make("arith.andi", {isNonZero(builder, rest), signsDiffer});
  return select(builder, moves, builder.make(type.isFloat() ? "arith.addf" : "arith.addi", {rest, x[1]}), rest);
}

// The scalar powers read their exponent as signed, so an unsigned one is halved: a^b = (a^(b/2))^2 * a^(b%2).
Value unsignedPower(Builder& builder, const Values& x, Type /*type*/) {
  const Value one = number(builder, x[1], 1);
  const Value half = builder.make("math.ipowi", {x[0], builder.make("arith.shrui", {x[1], one})});
  const Value isOdd = isNonZero(builder, builder.make("arith.andi", {x[1], one}));
  return builder.make("arith.muli", {builder.make("arith.muli", {half, half}), select(builder, isOdd, x[0], one)});
}

Value powerByInteger(Builder& builder, const Values& x, Type exponentType) {
  Value exponent = convertNumber(builder, x[1], exponentType, builder.type(DType::I64));
  if (exponentType.dtype() == DType::U64) {
    // From 2^63 on only the parity matters.
    const Value huge = builder.make("arith.ori", {builder.make("arith.andi", {exponent, number(builder, exponent, 1)}),
                                                  number(builder, exponent, INT64_MAX - 1)});
    exponent = select(builder, isNegative(builder, exponent), huge, exponent);
  }
  return builder.make("math.fpowi", {x[0], exponent});
}

// A count outside the width shifts everything out, which leaves 0 or the sign.
Value shift(Builder& builder, const Values& x, std::string_view opName) {
  const Value last = number(builder, x[1], bitWidth(x[1].type().dtype()) - 1);
  const Value shifted = builder.make(opName, {x[0], builder.make("arith.minui", {x[1], last})});
  return opName == "arith.shrsi"
             ? shifted
             : select(builder, compare(builder, "ule", x[1], last), shifted, number(builder, x[0], 0));
}

Value shiftLeft(Builder& builder, const Values& x, Type /*type*/) { return shift(builder, x, "arith.shli"); }
Value shiftRight(Builder& builder, const Values& x, Type type) {
  return shift(builder, x, countsAsUnsigned(type) ? "arith.shrui" : "arith.shrsi");
}

// Functions of floats, such as exp and sin, need no row: they follow from the table of scalar ops.
constexpr ElementwiseOp kElementwiseOps[] = {
    {"array.neg", 1, Numbers, "arith.negf", "", "", negate},
    {"array.abs", 1, Numbers, "math.absf", "math.absi", "="},
    {"array.sign", 1, Numbers, "", "", "", sign},
    {"array.floor", 1, Numbers, "math.floor", "=", "="},
    {"array.ceil", 1, Numbers, "math.ceil", "=", "="},
    {"array.trunc", 1, Numbers, "math.trunc", "=", "="},
    {"array.round", 1, Numbers, "math.round", "=", "="},
    {"array.roundeven", 1, Numbers, "math.roundeven", "=", "="},
    {"array.add", 2, Numbers, "arith.addf", "arith.addi", "arith.addi"},
    {"array.sub", 2, Numbers, "arith.subf", "arith.subi", "arith.subi"},
    {"array.mul", 2, Numbers, "arith.mulf", "arith.muli", "arith.muli"},
    {"array.div", 2, Numbers, "arith.divf", "arith.divsi", "arith.divui"},
    {"array.mod", 2, Numbers, "", "", "arith.remui", modulo},
    {"array.rem", 2, Numbers, "arith.remf", "arith.remsi", "arith.remui"},
    {"array.pow", 2, Numbers, "math.powf", "math.ipowi", "", unsignedPower},
    {"array.min", 2, Anything, "arith.minimumf", "arith.minsi", "arith.minui"},
    {"array.max", 2, Anything, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {"array.eq", 2, Anything, "cmp oeq", "cmp eq", "cmp eq", nullptr, true},
    {"array.ne", 2, Anything, "cmp une", "cmp ne", "cmp ne", nullptr, true},
    {"array.lt", 2, Anything, "cmp olt", "cmp slt", "cmp ult", nullptr, true},
    {"array.le", 2, Anything, "cmp ole", "cmp sle", "cmp ule", nullptr, true},
    {"array.gt", 2, Anything, "cmp ogt", "cmp sgt", "cmp ugt", nullptr, true},
    {"array.ge", 2, Anything, "cmp oge", "cmp sge", "cmp uge", nullptr, true},
    {"array.isnan", 1, Anything, "math.isnan", "", "", never, true},
    {"array.isinf", 1, Anything, "math.isinf", "", "", never, true},
    {"array.and", 2, Bits, "", "arith.andi", "arith.andi"},
    {"array.or", 2, Bits, "", "arith.ori", "arith.ori"},
    {"array.xor", 2, Bits, "", "arith.xori", "arith.xori"},
    {"array.not", 1, Bits, "", "", "", invert},
    {"array.shl", 2, Integers, "", "", "", shiftLeft},
    {"array.shr", 2, Integers, "", "", "", shiftRight},
    {"array.where", 3, Anything, "arith.select", "arith.select", "arith.select"},
};

}  // namespace

std::span<const ElementwiseOp> elementwiseOps() { return kElementwiseOps; }

ElementwiseOp findElementwise(Context& context, std::string_view opName) {
  if (const ElementwiseOp* row = findNamed(kElementwiseOps, opName)) return *row;
  const OpDef& def = *context.findOp(opName);
  return {def.name, def.operands.least, Floats, def.elementwise->name};
}

Type signless(Type type) {
  const Type element = type.element();
  if (!element.isInteger() || element.isSignless()) return type;
  return type.withElement(Type::of(type.context(), wordOf(element.dtype())));
}

Value toSignless(Builder& builder, Value value) {
  return builder.make("builtin.unrealized_conversion_cast", {value}, signless(value.type()));
}

void requireSignCast(const Op* op) {
  const auto [from, to] = std::pair(op->operand(0).type(), op->type());
  require(from.element().isInteger() && signless(from) == signless(to), op,
          "from {} to {} has no meaning that weft knows", from, to);
}

std::string scalarOpFor(Context& context, std::string_view opName, Type element) {
  const ElementwiseOp row = findElementwise(context, opName);
  return std::string(element.isFloat() ? row.onFloats : countsAsUnsigned(element) ? row.onUnsigned : row.onSigned);
}

Value buildElementwise(Builder& builder, std::string_view opName, const Values& scalars, const Types& types) {
  if (opName == "array.pow" && types[0] != types[1]) return powerByInteger(builder, scalars, types[1]);
  const std::string scalarOp = scalarOpFor(builder.context(), opName, types.back());
  if (scalarOp.empty()) return findElementwise(builder.context(), opName).otherwise(builder, scalars, types.back());
  if (scalarOp.starts_with("cmp ")) return compare(builder, scalarOp.substr(4), scalars[0], scalars[1]);
  return scalarOp == "=" ? scalars[0] : builder.make(scalarOp, scalars);
}

Value convertNumber(Builder& builder, Value scalar, Type from, Type to) {
  const Type target = signless(to);
  const Type i64 = builder.type(DType::I64);
  if (scalar.type() == target) return scalar;
  if (to.isBool()) return isNonZero(builder, scalar);
  if (from.isIndex()) return convertNumber(builder, builder.make("arith.index_cast", {scalar}, i64), i64, to);
  if (to.isIndex()) return builder.make("arith.index_cast", {convertNumber(builder, scalar, from, i64)}, to);
  if (isHalf(from.dtype()) && isHalf(to.dtype())) {
    const Type f32 = builder.type(DType::F32);
    return convertNumber(builder, convertNumber(builder, scalar, from, f32), f32, to);
  }

  const bool widens = bitWidth(to.dtype()) > bitWidth(from.dtype());
  const auto make = [&](std::string_view name) { return builder.make(name, {scalar}, target); };
  if (from.isFloat() && to.isFloat()) return make(widens ? "arith.extf" : "arith.truncf");
  if (from.isFloat()) return make(countsAsUnsigned(to) ? "arith.fptoui" : "arith.fptosi");
  if (to.isFloat()) return make(countsAsUnsigned(from) ? "arith.uitofp" : "arith.sitofp");
  return make(!widens ? "arith.trunci" : countsAsUnsigned(from) ? "arith.extui" : "arith.extsi");
}

Value buildScalarForm(Builder& builder, const Op* op, const Values& scalars) {
  const Types types = mapped(op->operands(), [](Value operand) { return operand.type().element(); });
  if (op->is("array.cast")) return convertNumber(builder, scalars[0], types[0], op->type().element());
  return buildElementwise(builder, op->name(), scalars, types);
}

}  // namespace weft
