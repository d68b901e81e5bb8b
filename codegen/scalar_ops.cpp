// Constants, and the scalar ops on numbers and on vectors.
#include "codegen/value_emitter.h"
#include "ir/dialects/array.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"

namespace weft {
namespace {

using Form = ScalarOp::Form;

// Every function of two truth values, by its results for (0, 0), (0, 1), (1, 0) and (1, 1) from the lowest bit up.
constexpr std::string_view kTruthFunctions[] = {
    "false",    "!$0 && !$1", "!$0 && $1", "!$0",       "$0 && !$1", "!$1",       "$0 != $1", "!$0 || !$1",
    "$0 && $1", "$0 == $1",   "$1",        "!$0 || $1", "$0",        "$0 || !$1", "$0 || $1", "true"};

// C++ has no one-bit integers, so an op on i1 is printed as its truth table.
std::string patternOnBools(const ScalarOp& op, DType result) {
  const auto evaluate = [&](int64_t left, int64_t right) {
    const Scalar values[] = {Scalar::ofInt(left), Scalar::ofInt(right)};
    return op({values, DType::Bool, result});
  };
  if (result != DType::Bool) {
    // g++ 12 does not vectorize a conversion straight from bool to a float.
    if (evaluate(1, 0) == Scalar::of(1, result)) return isFloat(result) ? "$T(int32_t($0))" : "$T($0)";
    return str("$0 ? {} : {}", literal(evaluate(1, 0), result).text, literal(evaluate(0, 0), result).text);
  }
  int table = 0;
  for (int row = 0; row < 4; ++row) table |= static_cast<int>(evaluate(row / 2, row % 2).asInt()) << row;
  return std::string(kTruthFunctions[table]);
}

std::string patternOnScalars(const ScalarOp& op, Type operand, Type result) {
  if (op.form == Form::Select) return op.cpp;
  if (operand.isBool()) return patternOnBools(op, result.dtype());
  if (op.form == Form::ToOrFromIndex && operand.dtype() == result.dtype()) return "$0";
  const bool castsNeedlessly =
      result.dtype() == DType::I64 && op.cpp.starts_with("$T(") && op.cpp.ends_with("($0, $1))");
  if (castsNeedlessly) return op.cpp.substr(3, op.cpp.size() - 4);
  if (!result.isBool() || op.form == Form::Test) return op.cpp;
  return op.name == "arith.fptosi" ? "$0 <= -1" : op.name == "arith.fptoui" ? "$0 >= 1" : "($0 & 1) != 0";
}

// The helper that converts between f32 and the bits of f16 or bf16, or nothing if the op does not compute on those.
std::string conversionOfHalves(const ScalarOp& op, Type operand, Type result) {
  const DType narrow = isHalf(operand.dtype()) ? operand.dtype() : result.dtype();
  if (!isHalf(narrow) || op.form == Form::Select || op.form == Form::Bitcast) return "";
  if ((op.form != Form::Widen && op.form != Form::Narrow) ||
      (operand.dtype() != DType::F32 && result.dtype() != DType::F32))
    fail("C++ has no arithmetic on {}; run --widen-halves", nameOf(narrow));
  return str("{}_{}{}($0)", op.form == Form::Widen ? "from" : "to", nameOf(narrow), result.isVector() ? "_lanes" : "");
}

// The comparison of integers that holds wherever this one does not.
const ScalarOp* oppositeOf(const ScalarOp& test) {
  if (test.form != Form::Test || test.domain != Domain::Integer) return nullptr;
  const auto differs = [&](const ScalarOp& other) {
    return allOf(Ints{-1, 0, 1, 2}, [&](int64_t number) {
      const Scalar values[] = {Scalar::ofInt(number), Scalar::ofInt(1)};
      return test({values, DType::I64, DType::Bool}) != other({values, DType::I64, DType::Bool});
    });
  };
  const auto all = predicates(Domain::Integer);
  const auto found = std::ranges::find_if(all, differs);
  return found == all.end() ? nullptr : &*found;
}

bool repeats(std::string_view pattern, int operand) {
  int uses = 0;
  for (const std::string& word : {str("${}", operand), str("$u{}", operand)}) {
    for (size_t at = pattern.find(word); at != std::string_view::npos; at = pattern.find(word, at + 1)) ++uses;
  }
  return uses > 1;
}

// A cheaper spelling for the larger or smaller of a float and a constant, or nothing. NaN fares as the op says.
std::string_view boundedForm(const Op* op) {
  if ((op->is("weft.larger") || op->is("weft.smaller")) && op->type().isScalar() && op->operand(0).constant())
    return op->is("weft.larger") ? "max(unseen($0), $1)" : "min(unseen($0), $1)";
  const bool isMaximum = op->is("arith.maximumf");
  if (!isMaximum && !op->is("arith.minimumf")) return {};
  const Op* spread = op->operand(1).definedBy("vector.broadcast");
  const Value bound = spread ? spread->operand(0) : op->operand(1);
  const Attr constant = bound.constant();
  if (!constant || !(bound.type().isScalar() || constant.isSplat())) return {};
  if (constant.scalar() == Scalar()) return isMaximum ? "positive_part($0)" : "";
  if (!(std::abs(constant.scalar().asFloat()) > 0)) return {};
  if (op->type().isScalar()) return isMaximum ? "max($0, unseen($1))" : "min($0, unseen($1))";
  if (op->type().dtype() == DType::F32) return isMaximum ? "at_least($0, $1)" : "at_most($0, $1)";
  return isMaximum ? "max($0, $1)" : "min($0, $1)";
}

Expr splatOf(const Expr& scalar, Type type) {
  if (scalar.text == "false") return {cppType(type) + "{}"};
  if (type.element().isBool()) return expand("splat<$T>($0 ? -1 : 0)", {{scalar}, type, type});
  Expr vector = scalar.text == "0" || scalar.text == "0.0f" || scalar.text == "0.0"
                    ? Expr{cppType(type) + "{}"}
                    : expand("splat<$T>($0)", {{scalar}, type, type});
  vector.asScalar = scalar.atLeast(Precedence::Unary);
  return vector;
}

}  // namespace

Expr ValueEmitter::withMaskBits(const Expr& expr, Type type, int bits) {
  if (!type.isVector() || !type.element().isBool() || expr.maskBits == bits) return expr;
  return {.text = str("__builtin_convertvector({}, {})", expr.text, cppType(type, bits)),
          .readsMemory = expr.readsMemory,
          .maskBits = bits};
}

Expr ValueEmitter::laneOf(const Expr& vector, Type type, const std::string& lane) {
  if (!type.isVector()) return vector;
  if (!vector.asScalar.empty()) return {vector.asScalar, Precedence::Unary};
  const Expr element{str("{}[{}]", vector.text, lane)};
  return type.element().isBool() ? expand("$0 != 0", {{element}}) : element;
}

Expr ValueEmitter::buildLanes(Type type, FunctionRef<Expr(const std::string&)> element) {
  const std::string vector = file_.names.claim("lanes");
  // g++ 12's SLP vectorizer turns lanes of 0 or 1 into 0 or -1 where it builds a vector from them, so integers go
  // through an array, in a loop that stays one.
  const bool isArray = !type.element().isFloat();
  const std::string lanes = type.element().isBool() ? "int32_t" : cppType(type.dtype());
  lines_.declare(
      vector,
      isArray ? str("{} {}[{}]{{}};", lanes, vector, paddedLanes(type)) : str("{} {}{{}};", cppType(type), vector),
      false);
  file_.names.scope([&] {
    const std::string lane = file_.names.claim("lane");
    if (isArray) lines_.add("#pragma GCC unroll 1");
    lines_.add(str("for (int {0} = 0; {0} < {1}; ++{0}) {{", lane, type.shape()[0]));
    lines_.indented([&] {
      lines_.add(str("{}[{}] = {};", vector, lane,
                     expand(type.element().isBool() ? "$0 ? -1 : 0" : "$0", {{element(lane)}}).text));
    });
    lines_.add("}");
  });
  return isArray ? declare("lanes", type, {str("load<{}>({})", cppType(type), vector)}) : Expr{vector};
}

Expr ValueEmitter::applyToScalars(const ScalarOp& op, Exprs operands, const Types& types, Type result) {
  const std::string pattern = file_.spelled(patternOnScalars(op, types[0], result));
  // A load that runs only on one side of a condition keeps the host compiler from vectorizing.
  const bool isLazy = op.form == Form::Select || types[0].isBool();
  for (int at = 0; at < count(operands); ++at) {
    if (repeats(pattern, at) || (isLazy && at > 0 && operands[at].hasLoad))
      operands[at] = simple(operands[at], types[at]);
  }
  Expr expr = expand(pattern, {operands, types[0], result});
  if (const ScalarOp* opposite = types[0].isBool() ? nullptr : oppositeOf(op))
    expr.opposite = expand(opposite->cpp, {operands, types[0], result}).text;
  return expr;
}

Expr ValueEmitter::applyToVectors(const ScalarOp& op, Exprs operands, const Types& types, Type result) {
  const bool isLogical =
      result.element().isBool() && contains(Strings{"arith.andi", "arith.ori", "arith.xori"}, op.name);
  if (types[0].element().isBool() && (op.form == Form::Widen || op.form == Form::Convert) &&
      !result.element().isBool()) {
    const Scalar yes = Scalar::ofInt(1);
    const bool keepsSign = op({&yes, DType::Bool, result.dtype()}) != Scalar::of(1, result.dtype());
    // Only AVX-512 converts integers of 64 bits to floats.
    const Expr mask = withMaskBits(operands[0], types[0], result.element().isFloat() ? 32 : bitWidth(result.dtype()));
    const Expr number = keepsSign ? mask : expand("-$0", {{mask}});
    return result.element().isFloat() ? expand("__builtin_convertvector($0, $T)", {{number}, result, result}) : number;
  }
  const bool involvesMasks = op.form == Form::Select
                                 ? result.element().isBool()
                                 : types[0].element().isBool() || (result.element().isBool() && op.form != Form::Test);
  if (op.vectorCpp.empty() || (involvesMasks && !isLogical)) {
    for (int at = 0; at < count(operands); ++at) operands[at] = simple(operands[at], types[at]);
    return buildLanes(result, [&](const std::string& lane) {
      const Exprs lanes =
          mapped(iota(count(operands)), [&](int64_t at) { return laneOf(operands[at], types[at], lane); });
      return applyToScalars(op, lanes, mapped(types, [](Type type) { return type.element(); }), result.element());
    });
  }
  const std::string& pattern = op.vectorCpp == "=" ? op.cpp : op.vectorCpp;
  const int maskBits = isLogical ? operands[0].maskBits : bitWidth(types.back().dtype());
  for (int at = 0; at < count(operands); ++at) {
    operands[at] = withMaskBits(operands[at], types[at], maskBits);
    if (repeats(pattern, at)) operands[at] = simple(operands[at], types[at]);
  }
  // Arithmetic spreads a scalar over the lanes by itself.
  if (result.element().isFloat() && op.arity == 2 &&
      expand(pattern, {operands, types[0], result}).precedence < Precedence::Unary &&
      operands[0].asScalar.empty() != operands[1].asScalar.empty()) {
    Expr& uniform = operands[operands[0].asScalar.empty() ? 1 : 0];
    uniform = {uniform.asScalar, Precedence::Unary};
  }
  if (!op.libraryFunction.empty())
    file_.needs.mathCalls.insert({op.libraryFunction, op.arity, result.dtype(), paddedLanes(result)});
  Expr expr = expand(pattern, {operands, types[0], result});
  // For clang, a comparison of bytes gives lanes of `char`, which is unsigned on Arm.
  if (op.form == Form::Test && maskBits == 8) expr = expand(cppType(result, maskBits) + "($0)", {{expr}});
  expr.maskBits = maskBits;
  return expr;
}

Expr ValueEmitter::apply(const ScalarOp& op, Exprs operands, const Types& types, Type result) {
  if (const std::string helper = conversionOfHalves(op, types[0], result); !helper.empty()) {
    // The wide type selects the processor's own conversion, though the code may never spell it.
    if (result.isVector()) file_.needs.names.insert(cppType(op.form == Form::Widen ? result : types[0]));
    return expand(helper, {operands});
  }
  return result.isVector() ? applyToVectors(op, std::move(operands), types, result)
                           : applyToScalars(op, std::move(operands), types, result);
}

void ValueEmitter::emitConstant(const Op* op) {
  const Attr value = op->attr("value");
  const Type type = op->type();
  const std::string name = cppType(type);
  if (value.isSplat()) {
    Expr number = literal(value.scalar(), type.dtype());
    number.text = file_.spelled(number.text);
    return bind(op->result(), type.isVector() ? splatOf(number, type) : number);
  }
  const Strings lanes = mapped(iota(type.shape()[0]), [&](int64_t lane) {
    return type.element().isBool() ? str("{}", -value.element(lane).asInt())
                                   : literal(value.element(lane), type.dtype()).text;
  });
  bind(op->result(), declare(op->result().nameOr("steps"), type, {str("{}{{{}}}", name, join(lanes))}));
}

// Halves are combined as vectors down to four lanes, and those as numbers.
void ValueEmitter::emitReduction(const Op* op) {
  const ScalarOp& combiner = *op->context().findOp(combinerOfReduction(op)->name)->scalar;
  const Type element = op->type();
  Type type = op->operand(0).type();
  Expr vector = exprOf(op->operand(0));
  if (!vector.isSimple() || !vector.asScalar.empty()) vector = declare("lanes", type, vector);
  if (element.isBool() && combiner.name == "arith.ori" && type.shape()[0] == paddedLanes(type))
    return define(op->result(), expand("any_lane($0)", {{vector}}));
  while (type.shape()[0] > 4 && type.shape()[0] == paddedLanes(type) && !element.isBool()) {
    type = Type::vector(type.shape()[0] / 2, element);
    const Exprs halves = {expand("low_half<$T>($0)", {{vector}, type, type}),
                          expand("high_half<$T>($0)", {{vector}, type, type})};
    vector = declare("half", type, apply(combiner, halves, {type, type}, type));
  }
  Exprs terms = mapped(iota(type.shape()[0]), [&](int64_t lane) { return laneOf(vector, type, std::to_string(lane)); });
  for (size_t at = 0; at + 1 < terms.size(); at += 2) {
    const Expr both = apply(combiner, {terms[at], terms[at + 1]}, {element, element}, element);
    terms.push_back(terms.size() > 8 ? declare("partial", element, both) : both);
  }
  define(op->result(), terms.back());
}

void ValueEmitter::emitConversion(const Op* op) {
  const auto [from, to] = std::pair(op->operand(0).type(), op->type());
  requireSignCast(op);
  const Expr source = exprOf(op->operand(0));
  Expr expr = from.dtype() == to.dtype() ? source : expand("$T($0)", {{source}, from, to});
  if (isUnsigned(from.dtype())) expr.asUnsigned = source.atLeast(Precedence::Primary);
  source.isSimple() && op->result().name() == op->operand(0).name() ? bind(op->result(), expr)
                                                                    : define(op->result(), expr);
}

void ValueEmitter::emitScalarOp(const Op* op) {
  const ScalarOp& scalar = *scalarOpOf(op);
  const Type operand = op->operand(0).type();
  const bool hasConstant = anyOf(op->operands(), [](Value value) { return !!value.constant(); });
  const bool comparesIntegers = scalar.form == Form::Test && scalar.domain == Domain::Integer;
  if (comparesIntegers && hasConstant && (!operand.isIndex() || scalar.name[0] == 'u'))
    file_.needs.names.insert("constant_comparisons");
  if (op->type().isBool() && op->numOperands() == 2 && op->operand(0) == op->operand(1))
    file_.needs.names.insert("constant_comparisons");
  if (operand.element().isFloat()) file_.needs.names.insert("ieee_arithmetic");
  cppType(op->type());
  const auto operands = mapped(op->operands(), [this](Value value) { return exprOf(value); });
  if (const std::string_view form = boundedForm(op); !form.empty() && !isHalf(operand.dtype()))
    return define(op->result(), expand(form, {operands}));
  const Expr expr = apply(scalar, operands, typesOf(op->operands()), op->type());
  define(op->result(), op->attr(kRounded) ? expand("rounded($0)", {{expr}}) : expr);
}

// A masked access reads the operand of a broadcast or a mask later, so that operand is bound to its value here.
void ValueEmitter::emitBroadcast(const Op* op) {
  const Expr scalar = stable(op->operand(0));
  if (op->operand(0).hasOneUse()) bind(op->operand(0), scalar);
  bind(op->result(), splatOf(scalar, op->type()));
}

void ValueEmitter::emitStep(const Op* op) {
  define(op->result(), {str("{}{{{}}}", cppType(op->type()), join(iota(op->type().shape()[0])))});
}

void ValueEmitter::emitShuffle(const Op* op) {
  const Expr shuffled = expand(str("__builtin_shufflevector($0, $1, {})", join(op->attr("mask").ints())),
                               {{storable(op->operand(0)), storable(op->operand(1))}});
  define(op->result(), shuffled);
}

void ValueEmitter::emitMask(const Op* op) {
  const Type type = op->type();
  const AffineExpr lanes = indexOf(op->operand(0));
  if (op->operand(0).hasOneUse()) bindIndex(op->operand(0), lanes);
  bind(op->result(), declare("mask", type, expand("first_lanes<$T>($0)", {{print(lanes)}, type, type})));
}

// Within a parallel region OpenMP would give the count for the next level, so it is asked for right here.
void ValueEmitter::emitThreadCount(const Op* op) {
  const Op* user = op->result().onlyUser();
  const bool isAskedOnce =
      user && user->parent() == op->parent() && isAffineArithmetic(user) && user->result().isNamed();
  bindIndex(op->result(),
            atom(isAskedOnce ? "max_threads()" : declare("thread_count", op->type(), {"max_threads()"}).text, true));
}

void ValueEmitter::emitClock(const Op* op) { bind(op->result(), declare("now", op->type(), {"nanoseconds()"})); }

bool ValueEmitter::emit(const Op* op) {
  struct Row {
    std::string_view name;
    void (ValueEmitter::*emit)(const Op*);
  };
  using Self = ValueEmitter;
  static constexpr Row kRows[] = {{"arith.constant", &Self::emitConstant},
                                  {"vector.broadcast", &Self::emitBroadcast},
                                  {"vector.step", &Self::emitStep},
                                  {"vector.shuffle", &Self::emitShuffle},
                                  {"vector.create_mask", &Self::emitMask},
                                  {"vector.reduction", &Self::emitReduction},
                                  {"builtin.unrealized_conversion_cast", &Self::emitConversion},
                                  {"weft.clock", &Self::emitClock},
                                  {"weft.num_threads", &Self::emitThreadCount}};
  if (op->numResults() != 1 || op->type().isMemRef()) return false;
  if (emitIndexOp(op)) return true;
  const Row* row = findNamed(kRows, op->name());
  if (op->def().scalar) emitScalarOp(op);
  if (row) (this->*row->emit)(op);
  return op->def().scalar || row;
}

}  // namespace weft
