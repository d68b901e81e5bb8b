// Every scalar op is one row here. Where MLIR leaves a result undefined, weft defines it: an integer divisor of 0
// gives 0, a conversion from a float saturates, and a shift counts modulo 64.
#include <cmath>

#include "ir/dialects/arith.h"
#include "ir/support.h"

namespace weft {
namespace {

using enum Domain;
using enum ScalarOp::Form;
using Args = Operands;

int64_t truncatingDiv(int64_t a, int64_t b) { return b == 0 || b == -1 ? wrappingMultiply(a, b) : a / b; }

Number integerPower(Args a) {
  if (a.s(1) < 0) return a.s(0) == 1 || a.s(0) == -1 ? (a.s(1) % 2 != 0 ? a.s(0) : 1) : int64_t{0};
  uint64_t result = 1;
  for (uint64_t base = a.u(0), exponent = a.u(1); exponent != 0; base *= base, exponent >>= 1) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

// The second operand's two parts have this many bits.
template <int kBits>
Number dotPairs(Args a) {
  const auto signedPart = [&](int position, int first, int bits) {
    return static_cast<int64_t>(static_cast<uint64_t>(a.values[position].asInt()) << (64 - first - bits)) >>
           (64 - bits);
  };
  return wrappingAdd(
      a.s(2), signedPart(0, 0, 16) * signedPart(1, 0, kBits) + signedPart(0, 16, 16) * signedPart(1, kBits, kBits));
}

Number dotQuads(Args a) {
  int64_t sum = 0;
  for (const int bit : {0, 8, 16, 24}) sum += (a.s(0) >> bit & UINT8_MAX) * static_cast<int8_t>(a.s(1) >> bit);
  return wrappingAdd(a.s(2), sum);
}

Number dotNibbles(Args a) {
  uint32_t halves = 0;
  for (const int first : {0, 16}) {
    const auto product = [&](int bit) { return static_cast<int8_t>(a.s(0) >> bit) * (a.s(1) >> bit & 15); };
    halves |= uint32_t{static_cast<uint16_t>((a.s(2) >> first & UINT16_MAX) + product(first) + product(first + 8))}
              << first;
  }
  return int64_t{static_cast<int32_t>(halves)};
}

// A large exponent loses its parity as a double, so the sign is settled apart.
Number floatPower(Args a) {
  const int64_t exponent = a.values[1].asInt();
  const double size = std::pow(std::fabs(a.f(0)), static_cast<double>(exponent));
  return exponent % 2 != 0 ? std::copysign(size, a.f(0)) : size;
}

Number fusedMultiplyAdd(Args a) {
  if (a.type == DType::F64) return std::fma(a.f(0), a.f(1), a.f(2));
  return double{std::fmaf(static_cast<float>(a.f(0)), static_cast<float>(a.f(1)), static_cast<float>(a.f(2)))};
}

// NaN wins, and -0 is below 0.
Number extreme(Args a, bool wantsLeast) {
  if (std::isnan(a.f(0)) || std::isnan(a.f(1))) return double{NAN};
  const bool isFirstLess = a.f(0) < a.f(1) || (a.f(0) == a.f(1) && std::signbit(a.f(0)));
  return a.f(isFirstLess == wantsLeast ? 0 : 1);
}

// By way of a double, a long integer would be rounded twice.
template <class Whole>
Number toFloat(Whole value, DType type) {
  return bitWidth(type) <= 32 ? double{static_cast<float>(value)} : static_cast<double>(value);
}

Number toSigned(Args a) {
  const auto highest = static_cast<int64_t>((uint64_t{1} << (bitWidth(a.resultType) - 1)) - 1);
  const double limit = std::ldexp(1.0, bitWidth(a.resultType) - 1);
  if (std::isnan(a.f(0))) return int64_t{0};
  return a.f(0) >= limit ? highest : a.f(0) <= -limit ? -highest - 1 : static_cast<int64_t>(a.f(0));
}

Number toUnsigned(Args a) {
  return a.f(0) >= std::ldexp(1.0, bitWidth(a.resultType)) ? UINT64_MAX
         : a.f(0) > 0                                      ? static_cast<uint64_t>(a.f(0))
                                                           : 0;
}

Number reinterpret(Args a) {
  uint64_t bits = 0;
  a.values[0].store(&bits, a.type);
  return Scalar::load(&bits, a.resultType);
}

// Sizes stop at a ceiling that no allocation reaches, and a negative one counts as that ceiling.
Number saturatedSize(Args a, std::optional<int64_t> result) {
  constexpr int64_t kCeiling = int64_t{1} << 62;
  return a.s(0) < 0 || a.s(1) < 0 ? kCeiling : std::min(result.value_or(kCeiling), kCeiling);
}

template <double (*function)(double)>
Number unary(Args a) {
  return function(a.f(0));
}

ScalarOp rounding(std::string_view name, std::string_view builtin, Number (*evaluate)(Args)) {
  return {str("math.{}", name), 1, Float, evaluate, str("__builtin_{}$f($0)", builtin)};
}

ScalarOp libm(std::string_view name, Number (*evaluate)(Args)) {
  ScalarOp op = rounding(name, name, evaluate);
  op.vectorCpp = str("vector_{}($0)", name);
  op.cost = kLibraryCallCost;
  op.libraryFunction = name;
  return op;
}

template <double (*function)(double, double)>
ScalarOp libm2(std::string_view opName, std::string_view name) {
  return {str("math.{}", opName),
          2,
          Float,
          [](Args a) -> Number { return function(a.f(0), a.f(1)); },
          str("__builtin_{}$f($0, $1)", name),
          str("vector_{}($0, $1)", name),
          Same,
          2 * kLibraryCallCost,
          {},
          {},
          std::string(name)};
}

ScalarOp idempotent(ScalarOp op) {
  op.onEqual = ScalarOp::OnEqual::Operand;
  return op;
}

ScalarOp cancelling(ScalarOp op) {
  op.onEqual = ScalarOp::OnEqual::Constant;
  return op;
}

ScalarOp withIdentity(int64_t number, ScalarOp op) {
  op.rightIdentity = number;
  return op;
}

constexpr const char* kConvert = "__builtin_convertvector($0, $T)";
constexpr const char* kConvertUnsigned = "__builtin_convertvector($u0, $T)";

// clang-format off
#define IS(expression) [](Args a) -> Number { return expression; }

std::vector<ScalarOp> makeOps() {
  return {
    {"arith.addi", 2, Integer, IS(a.u(0) + a.u(1)), "wrap_add<$T>($0, $1)", "$T($u0 + $u1)"},
    withIdentity(0, cancelling({"arith.subi", 2, Integer, IS(a.u(0) - a.u(1)),
                     "wrap_sub<$T>($0, $1)", "$T($u0 - $u1)"})),
    {"arith.muli", 2, Integer, IS(a.u(0) * a.u(1)), "wrap_mul<$T>($0, $1)", "$T($u0 * $u1)"},
    withIdentity(1, {"arith.divsi", 2, Integer, IS(truncatingDiv(a.s(0), a.s(1))), "int_div<$T>($0, $1)", "", Same, 8}),
    withIdentity(1, {"arith.divui", 2, Integer, IS(a.u(1) == 0 ? 0 : a.u(0) / a.u(1)),
                     "$T(int_div<$U>($u0, $u1))", "", Same, 8}),
    {"arith.remsi", 2, Integer, IS(a.s(1) == 0 || a.s(1) == -1 ? 0 : a.s(0) % a.s(1)),
     "int_rem<$T>($0, $1)", "", Same, 8},
    {"arith.remui", 2, Integer, IS(a.u(1) == 0 ? 0 : a.u(0) % a.u(1)), "$T(int_rem<$U>($u0, $u1))", "", Same, 8},
    {"arith.floordivsi", 2, Integer, IS(floorDiv(a.s(0), a.s(1))), "$T(floor_div($0, $1))", "", Same, 8},
    {"arith.ceildivsi", 2, Integer, IS(ceilDiv(a.s(0), a.s(1))), "$T(ceil_div($0, $1))", "", Same, 8},
    {"arith.ceildivui", 2, Integer, IS(a.u(0) == 0 || a.u(1) == 0 ? 0 : (a.u(0) - 1) / a.u(1) + 1),
     "$T(unsigned_ceil_div($u0, $u1))", "", Same, 8},
    idempotent({"arith.minsi", 2, Integer, IS(std::min(a.s(0), a.s(1))), "min<$T>($0, $1)", "="}),
    idempotent({"arith.maxsi", 2, Integer, IS(std::max(a.s(0), a.s(1))), "max<$T>($0, $1)", "="}),
    idempotent({"arith.minui", 2, Integer, IS(std::min(a.u(0), a.u(1))), "$T(min<$U>($u0, $u1))", "="}),
    idempotent({"arith.maxui", 2, Integer, IS(std::max(a.u(0), a.u(1))), "$T(max<$U>($u0, $u1))", "="}),
    idempotent({"arith.andi", 2, Integer, IS(a.u(0) & a.u(1)), "$0 & $1", "="}),
    idempotent({"arith.ori", 2, Integer, IS(a.u(0) | a.u(1)), "$0 | $1", "="}),
    cancelling({"arith.xori", 2, Integer, IS(a.u(0) ^ a.u(1)), "$0 ^ $1", "="}),
    {"arith.shli", 2, Integer, IS(a.u(0) << (a.u(1) & 63)), "$T(uint64_t($0) << ($u1 & 63))", "$T(shift_lanes_left($u0, $u1))"},
    {"arith.shrsi", 2, Integer, IS(a.s(0) >> (a.u(1) & 63)), "$T(int64_t($0) >> ($u1 & 63))", "shift_lanes_right($0, $u1)"},
    {"arith.shrui", 2, Integer, IS(a.u(0) >> (a.u(1) & 63)), "$T(uint64_t($u0) >> ($u1 & 63))", "$T(shift_lanes_right($u0, $u1))"},
    {"math.absi", 1, Integer, IS(a.s(0) < 0 ? 0 - a.u(0) : a.u(0)), "wrap_abs<$T>($0)"},
    {"math.ipowi", 2, Integer, integerPower, "int_pow<$T>($0, $1)", "", Same, 8},
    {"weft.dot_pairs", 3, Integer, dotPairs<8>, "dot_pairs<$T>($0, $1, $2)", "dot_pairs_in_lanes($0, $1, $2)", IntegerExponent},
    {"weft.dot_halves", 3, Integer, dotPairs<16>, "dot_halves<$T>($0, $1, $2)", "dot_halves_in_lanes($0, $1, $2)"},
    {"weft.dot_quads", 3, Integer, dotQuads, "dot_quads<$T>($0, $1, $2)", "dot_quads_in_lanes($0, $1, $2)"},
    {"weft.dot_nibbles", 3, Integer, dotNibbles, "dot_nibbles<$T>($0, $1, $2)", "dot_nibbles_in_lanes($0, $1, $2)"},
    {"weft.add_sizes", 2, Integer, IS(saturatedSize(a, checkedAdd(a.s(0), a.s(1)))), "$T(add_sizes($0, $1))"},
    {"weft.mul_sizes", 2, Integer, IS(saturatedSize(a, checkedMultiply(a.s(0), a.s(1)))), "$T(mul_sizes($0, $1))"},

    {"arith.addf", 2, Float, IS(a.f(0) + a.f(1)), "$0 + $1", "="},
    withIdentity(0, {"arith.subf", 2, Float, IS(a.f(0) - a.f(1)), "$0 - $1", "="}),
    {"arith.mulf", 2, Float, IS(a.f(0) * a.f(1)), "$0 * $1", "="},
    withIdentity(1, {"arith.divf", 2, Float, IS(a.f(0) / a.f(1)), "$0 / $1", "=", Same, 3}),
    {"arith.remf", 2, Float, IS(std::fmod(a.f(0), a.f(1))), "__builtin_fmod$f($0, $1)", "", Same, kLibraryCallCost},
    {"arith.negf", 1, Float, IS(-a.f(0)), "-$0", "="},
    idempotent({"arith.minimumf", 2, Float, IS(extreme(a, true)), "minimum($0, $1)", "="}),
    idempotent({"arith.maximumf", 2, Float, IS(extreme(a, false)), "maximum($0, $1)", "="}),
    idempotent({"arith.minnumf", 2, Float, IS(std::fmin(a.f(0), a.f(1))), "min_number($0, $1)", "="}),
    idempotent({"arith.maxnumf", 2, Float, IS(std::fmax(a.f(0), a.f(1))), "max_number($0, $1)", "="}),
    idempotent({"weft.larger", 2, Float, IS(a.f(0) < a.f(1) ? a.f(1) : a.f(0)), "max($0, $1)", "="}),
    idempotent({"weft.smaller", 2, Float, IS(a.f(1) < a.f(0) ? a.f(1) : a.f(0)), "min($0, $1)", "="}),
    {"math.absf", 1, Float, IS(std::fabs(a.f(0))), "__builtin_fabs$f($0)", "magnitude($0)"},
    {"math.copysign", 2, Float, IS(std::copysign(a.f(0), a.f(1))), "__builtin_copysign$f($0, $1)"},
    {"math.fma", 3, Float, fusedMultiplyAdd, "__builtin_fma$f($0, $1, $2)"},
    {"weft.add_product", 3, Float, IS(a.f(0) + a.f(1) * a.f(2)), "$0 + $1 * $2", "add_product($0, $1, $2)"},
    {"math.sqrt", 1, Float, IS(std::sqrt(a.f(0))), "__builtin_sqrt$f($0)", "", Same, 4},
    {"math.rsqrt", 1, Float, IS(1 / std::sqrt(a.f(0))), "1 / __builtin_sqrt$f($0)", "", Same, 7},
    {"math.fpowi", 2, Float, floatPower, "$T(float_pow($0, $1))", "", IntegerExponent, kLibraryCallCost},
    {"math.isnan", 1, Float, IS(std::isnan(a.f(0))), "bool(__builtin_isnan($0))", "is_nan($0)", Test},
    {"math.isinf", 1, Float, IS(std::isinf(a.f(0))), "bool(__builtin_isinf($0))", "", Test},
    rounding("floor", "floor", unary<std::floor>),
    rounding("ceil", "ceil", unary<std::ceil>),
    rounding("trunc", "trunc", unary<std::trunc>),
    rounding("round", "round", unary<std::round>),
    rounding("roundeven", "rint", unary<std::rint>),
    libm("exp", unary<std::exp>), libm("exp2", unary<std::exp2>), libm("expm1", unary<std::expm1>),
    libm("log", unary<std::log>), libm("log1p", unary<std::log1p>),
    libm("log2", unary<std::log2>), libm("log10", unary<std::log10>),
    libm("sin", unary<std::sin>), libm("cos", unary<std::cos>), libm("tan", unary<std::tan>),
    libm("asin", unary<std::asin>), libm("acos", unary<std::acos>), libm("atan", unary<std::atan>),
    libm("sinh", unary<std::sinh>), libm("cosh", unary<std::cosh>), libm("tanh", unary<std::tanh>),
    libm("asinh", unary<std::asinh>), libm("acosh", unary<std::acosh>), libm("atanh", unary<std::atanh>),
    libm("erf", unary<std::erf>),
    libm2<std::pow>("powf", "pow"),
    libm2<std::atan2>("atan2", "atan2"),

    {"arith.select", 3, Integer, IS(a.values[a.u(0) != 0 ? 1 : 2]), "$0 ? $1 : $2", "=", Select},
    {"arith.extsi", 1, Integer, IS(a.s(0)), "$T($0)", kConvert, Widen},
    {"arith.extui", 1, Integer, IS(a.u(0)), "$T($u0)", kConvertUnsigned, Widen},
    {"arith.trunci", 1, Integer, IS(a.u(0)), "$T($0)", kConvert, Narrow},
    {"arith.extf", 1, Float, IS(a.f(0)), "$T($0)", kConvert, Widen},
    {"arith.truncf", 1, Float, IS(a.f(0)), "$T($0)", kConvert, Narrow},
    {"arith.index_cast", 1, Integer, IS(a.s(0)), "$T($0)", kConvert, ToOrFromIndex},
    {"arith.index_castui", 1, Integer, IS(a.u(0)), "$T($u0)", kConvertUnsigned, ToOrFromIndex},
    {"arith.sitofp", 1, Integer, IS(toFloat(a.s(0), a.resultType)), "$T($0)", kConvert, Convert},
    {"arith.uitofp", 1, Integer, IS(toFloat(a.u(0), a.resultType)), "$T($u0)", kConvertUnsigned, Convert},
    {"arith.fptosi", 1, Float, toSigned, "to_signed<$T>($0)", "", Convert},
    {"arith.fptoui", 1, Float, toUnsigned, "to_unsigned<$T>($0)", "", Convert},
    {"arith.bitcast", 1, Integer, reinterpret, "__builtin_bit_cast($T, $A($0))", "$T($0)", Bitcast},
  };
}

std::vector<ScalarOp> makeIntegerPredicates() {
  return {
    {"eq", 2, Integer, IS(a.s(0) == a.s(1)), "$0 == $1", "=", Test},
    {"ne", 2, Integer, IS(a.s(0) != a.s(1)), "$0 != $1", "=", Test},
    {"slt", 2, Integer, IS(a.s(0) < a.s(1)), "$0 < $1", "=", Test},
    {"sle", 2, Integer, IS(a.s(0) <= a.s(1)), "$0 <= $1", "=", Test},
    {"sgt", 2, Integer, IS(a.s(0) > a.s(1)), "$0 > $1", "=", Test},
    {"sge", 2, Integer, IS(a.s(0) >= a.s(1)), "$0 >= $1", "=", Test},
    {"ult", 2, Integer, IS(a.u(0) < a.u(1)), "$u0 < $u1", "=", Test},
    {"ule", 2, Integer, IS(a.u(0) <= a.u(1)), "$u0 <= $u1", "=", Test},
    {"ugt", 2, Integer, IS(a.u(0) > a.u(1)), "$u0 > $u1", "=", Test},
    {"uge", 2, Integer, IS(a.u(0) >= a.u(1)), "$u0 >= $u1", "=", Test},
  };
}

std::vector<ScalarOp> makeFloatPredicates() {
  return {
    {"false", 2, Float, [](Args) -> Number { return false; }, "is_nan($0) & !is_nan($0) & is_nan($1)", "", Test},
    {"oeq", 2, Float, IS(a.f(0) == a.f(1)), "$0 == $1", "=", Test},
    {"ogt", 2, Float, IS(a.f(0) > a.f(1)), "$0 > $1", "=", Test},
    {"oge", 2, Float, IS(a.f(0) >= a.f(1)), "$0 >= $1", "=", Test},
    {"olt", 2, Float, IS(a.f(0) < a.f(1)), "$0 < $1", "=", Test},
    {"ole", 2, Float, IS(a.f(0) <= a.f(1)), "$0 <= $1", "=", Test},
    {"one", 2, Float, IS(std::islessgreater(a.f(0), a.f(1))), "bool(__builtin_islessgreater($0, $1))", "", Test},
    {"ord", 2, Float, IS(!std::isunordered(a.f(0), a.f(1))), "!__builtin_isunordered($0, $1)", "", Test},
    {"ueq", 2, Float, IS(!std::islessgreater(a.f(0), a.f(1))), "!__builtin_islessgreater($0, $1)", "", Test},
    {"ugt", 2, Float, IS(!(a.f(0) <= a.f(1))), "!($0 <= $1)", "~($0 <= $1)", Test},
    {"uge", 2, Float, IS(!(a.f(0) < a.f(1))), "!($0 < $1)", "~($0 < $1)", Test},
    {"ult", 2, Float, IS(!(a.f(0) >= a.f(1))), "!($0 >= $1)", "~($0 >= $1)", Test},
    {"ule", 2, Float, IS(!(a.f(0) > a.f(1))), "!($0 > $1)", "~($0 > $1)", Test},
    {"une", 2, Float, IS(a.f(0) != a.f(1)), "$0 != $1", "=", Test},
    {"uno", 2, Float, IS(std::isunordered(a.f(0), a.f(1))), "bool(__builtin_isunordered($0, $1))", "", Test},
    {"true", 2, Float, [](Args) -> Number { return true; }, "is_nan($0) | !is_nan($0) | is_nan($1)", "", Test},
  };
}

#undef IS
// clang-format on

template <int64_t value>
Scalar whole(DType type) {
  return Scalar::of(value, type);
}

Scalar signedMin(DType type) { return Scalar::of(static_cast<int64_t>(uint64_t{1} << (bitWidth(type) - 1)), type); }
Scalar signedMax(DType type) { return Scalar::of(~signedMin(type).asInt(), type); }

constexpr Combiner kCombiners[] = {
    {"arith.addf", "add", whole<0>},
    {"arith.mulf", "mul", whole<1>},
    {"arith.minimumf", "minimumf", [](DType) { return Scalar::ofFloat(HUGE_VAL); }},
    {"arith.maximumf", "maximumf", [](DType) { return Scalar::ofFloat(-HUGE_VAL); }},
    {"weft.smaller", "minimumf", [](DType) { return Scalar::ofFloat(HUGE_VAL); }},
    {"weft.larger", "maximumf", [](DType) { return Scalar::ofFloat(-HUGE_VAL); }},
    {"arith.minnumf", "minnumf", [](DType) { return Scalar::ofFloat(NAN); }},
    {"arith.maxnumf", "maxnumf", [](DType) { return Scalar::ofFloat(NAN); }},
    {"arith.addi", "add", whole<0>},
    {"arith.muli", "mul", whole<1>},
    {"arith.minsi", "minsi", signedMax},
    {"arith.maxsi", "maxsi", signedMin},
    {"arith.minui", "minui", whole<-1>},
    {"arith.maxui", "maxui", whole<0>},
    {"arith.andi", "and", whole<-1>},
    {"arith.ori", "or", whole<0>},
    {"arith.xori", "xor", whole<0>},
};

}  // namespace

std::span<const ScalarOp> scalarOps() {
  static const std::vector<ScalarOp> kOps = makeOps();
  return kOps;
}

std::span<const ScalarOp> predicates(Domain domain) {
  static const std::vector<ScalarOp> kOnIntegers = mapped(makeIntegerPredicates(), cancelling);
  static const std::vector<ScalarOp> kOnFloats = makeFloatPredicates();
  return domain == Float ? kOnFloats : kOnIntegers;
}

const Combiner* findCombiner(std::string_view opName) { return findNamed(kCombiners, opName); }

const Combiner* findCombiner(std::string_view kind, Type element) {
  for (const Combiner& combiner : kCombiners) {
    if (combiner.kind == kind && (combiner.name.ends_with('f') || combiner.kind.ends_with('f')) == element.isFloat())
      return &combiner;
  }
  return nullptr;
}

}  // namespace weft
