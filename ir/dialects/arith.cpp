// arith.constant, and the syntax, verifier and folder that all scalar ops share.
#include "ir/dialects/arith.h"

#include "ir/dialects/array.h"
#include "ir/dialects/dialects.h"

namespace weft {
namespace {

using Form = ScalarOp::Form;

void parseConstant(OpParser& parser, OpState& state) {
  parser.attributes(state);
  const Location start = parser.location();
  const Attr value = parser.attribute();
  if (!value.is(AttrKind::Number) && !value.is(AttrKind::Dense)) fail(start, "expected a number or dense<> elements");
  state.setAttr("value", value);
  state.resultTypes = {value.type()};
}

void printConstant(OpPrinter& printer, Op* op) {
  printer.attributes(op, {"value"});
  printer << " " << op->attr("value").str();
}

void verifyConstant(Op* op) {
  const Attr value = op->attr("value");
  require(value.is(AttrKind::Number) || value.is(AttrKind::Dense), op,
          "needs a number or dense<> elements as its 'value'");
  requireType(op, "its result", op->type(), value.type());
}

constexpr std::string_view kFastMath = "fastmath";
constexpr std::string_view kFastMathPrefix = "#arith.fastmath";
constexpr std::string_view kRoundingModes[] = {"to_nearest_even", "downward", "upward", "toward_zero",
                                               "to_nearest_away"};

// `overflow<...>` and `exact` only permit liberties that weft never takes.
void parseFlags(OpParser& parser, OpState& state) {
  for (int mode = 0; mode < count(kRoundingModes); ++mode) {
    if (parser.accept(kRoundingModes[mode]))
      state.setAttr("roundingmode", Attr::number(Type::of(parser.context(), DType::I32), Scalar::ofInt(mode)));
  }
  while (parser.isNext(kFastMath) || parser.isNext("overflow")) {
    const bool isKept = parser.word() == kFastMath;
    if (!parser.isNext("<")) parser.failExpecting("'<'");
    const std::string_view flags = parser.bracketed();
    if (isKept) state.setAttr(kFastMath, Attr::foreign(parser.context(), str("{}{}", kFastMathPrefix, flags)));
  }
  parser.accept("exact");
}

Strings fastMathFlags(const Op* op) {
  const std::string& text = op->attr(kFastMath).text();
  if (!text.starts_with(str("{}<", kFastMathPrefix))) return {};
  Strings flags = split(
      replaceAll(text.substr(kFastMathPrefix.size() + 1, text.size() - kFastMathPrefix.size() - 2), " ", ""), ',');
  std::erase(flags, "none");
  return flags;
}

bool isCast(Form form) { return form >= Form::Convert && form <= Form::Bitcast; }
bool isComparison(const OpDef& def) { return def.name.starts_with("arith.cmp"); }

Type inferScalarResult(const OpState& state) {
  const Form form = state.def->scalar->form;
  const Type type = state.operands.at(form == Form::Select ? 1 : 0).type();
  return form == Form::Test ? type.withElement(Type::of(type.context(), DType::Bool)) : type;
}

void parseScalarOp(OpParser& parser, OpState& state) {
  const ScalarOp& scalar = *state.def->scalar;
  if (isComparison(*state.def)) {
    const Location start = parser.location();
    const Strings known = namesOf(predicates(scalar.domain));
    const std::string keyword = parser.wordOrString();
    if (!contains(known, keyword)) fail(start, "'{}' is not one of the predicates {}", keyword, join(known));
    state.setAttr("predicate", Attr::integer(parser.context(), indexOf(known, keyword)));
    parser.expect(",");
  }
  for (int at = 0; at < scalar.arity; ++at) {
    if (at > 0) parser.expect(",");
    state.operands.push_back(parser.operand());
  }
  parseFlags(parser, state);
  parser.attributes(state);
  parser.expect(":");

  // One type stands for all operands. A condition or an exponent may have one of its own.
  const Location start = parser.location();
  Types written = parser.types();
  if (scalar.form == Form::Select && written.size() == 1)
    written.insert(written.begin(), Type::of(parser.context(), DType::Bool));
  const size_t expected = scalar.form == Form::Select || scalar.form == Form::IntegerExponent ? 2 : 1;
  if (written.size() != expected) fail(start, "expected {}", counted(static_cast<int64_t>(expected), "type"));
  for (size_t at = 0; at < state.operands.size(); ++at) {
    const bool isSecond = expected == 2 && (at == 1 || (at > 1 && scalar.form == Form::Select));
    state.operands[at] = parser.coerce(state.operands[at], written[isSecond ? 1 : 0], start);
  }
  if (!isCast(scalar.form)) return;
  parser.expect("to");
  state.resultTypes = {parser.type()};
}

void printScalarOp(OpPrinter& printer, Op* op) {
  const Form form = op->def().scalar->form;
  if (isComparison(op->def())) printer << " " << scalarOpOf(op)->name << ",";
  for (const Use& use : op->uses()) printer << (use.position() == 0 ? " " : ", ") << use.value();
  if (op->attrs()) {
    if (const Strings flags = fastMathFlags(op); !flags.empty()) printer << " fastmath<" << join(flags, ",") << ">";
    printer.attributes(op, {isComparison(op->def()) ? "predicate" : "", kFastMath, "roundingmode"});
  }
  const Type first = op->operand(0).type();
  printer << " : " << (form == Form::Select && first.isScalar() ? op->type() : first);
  if (form == Form::IntegerExponent || (form == Form::Select && !first.isScalar()))
    printer << ", " << op->operand(1).type();
  if (isCast(form)) printer << " to " << op->type();
}

void requireDomain(const Op* op, Type type, Domain domain) {
  const bool isNumeric = type.isScalar() || type.isVector() || type.isTensor();
  if (domain == Domain::Float) return require(isNumeric && type.element().isFloat(), op, "needs floats, not {}", type);
  require(isNumeric && type.element().isSignless(), op, "needs signless integers such as i32, not {}", type);
}

Domain domainOf(Type type) { return type.element().isFloat() ? Domain::Float : Domain::Integer; }

void verifyScalarCast(const Op* op, const ScalarOp& scalar) {
  const Type from = op->operand(0).type();
  const Type to = op->type();
  const Domain other = scalar.domain == Domain::Float ? Domain::Integer : Domain::Float;
  requireDomain(op, from, scalar.form == Form::Bitcast ? domainOf(from) : scalar.domain);
  requireDomain(op, to,
                scalar.form == Form::Bitcast   ? domainOf(to)
                : scalar.form == Form::Convert ? other
                                               : scalar.domain);
  const int growth = bitWidth(to.dtype()) - bitWidth(from.dtype());
  const int indices = (from.element().isIndex() ? 1 : 0) + (to.element().isIndex() ? 1 : 0);
  const bool fits = scalar.form == Form::Widen    ? growth > 0
                    : scalar.form == Form::Narrow ? growth < 0
                                                  : scalar.form != Form::Bitcast || growth == 0;
  require(fits && indices == (scalar.form == Form::ToOrFromIndex ? 1 : 0) && from.withElement(to.element()) == to, op,
          "cannot convert {} to {}", from, to);
}

void verifyScalarOp(Op* op) {
  const ScalarOp& scalar = *op->def().scalar;
  require(!op->attr("roundingmode") || op->intAttr("roundingmode") == 0, op,
          "with another rounding mode than to_nearest_even is not supported");
  if (isCast(scalar.form)) return verifyScalarCast(op, scalar);
  if (isComparison(op->def())) {
    const int64_t predicate = op->intAttr("predicate");
    require(predicate >= 0 && predicate < count(predicates(scalar.domain)), op, "has no predicate {}", predicate);
  }
  const int lead = scalar.form == Form::Select ? 1 : 0;
  const Type type = op->operand(lead).type();
  const Type truth = Type::of(op->context(), DType::Bool);
  if (scalar.form == Form::Select) {
    require(type.isScalar() || type.isVector() || type.isTensor(), op, "on {} is not supported; use scf.if", type);
    if (op->operand(0).type() != truth)
      requireType(op, "its condition", op->operand(0).type(), type.withElement(truth));
  } else {
    requireDomain(op, type, scalar.domain);
  }
  for (int at = lead + 1; at < op->numOperands(); ++at) {
    const Type operand = op->operand(at).type();
    const bool isExponent = scalar.form == Form::IntegerExponent && at == 1;
    if (isExponent) requireDomain(op, operand, Domain::Integer);
    requireType(op, "each operand", operand, isExponent ? type.withElement(operand.element()) : type);
  }
  requireType(op, "its result", op->type(), scalar.form == Form::Test ? type.withElement(truth) : type);
}

bool isSplatOf(Value value, Scalar number) {
  const Attr constant = value.constant();
  return constant.isSplat() && constant.scalar() == number;
}

Folded foldIdentity(Op* op, const ScalarOp& scalar) {
  const Value first = op->operand(0);
  if (scalar.form == Form::Select) {
    if (op->operand(1) == op->operand(2)) return op->operand(1);
    return first.constant().isSplat() ? op->operand(first.constant().scalar().asInt() != 0 ? 1 : 2) : Value();
  }
  if (op->is("arith.negf") && first.definedBy("arith.negf")) return first.definingOp()->operand(0);
  if (scalar.arity != 2 || !op->type().isStatic()) return {};

  const Value second = op->operand(1);
  const DType dtype = first.type().dtype();
  const auto splat = [&](Scalar number) { return Attr::splat(op->type(), number); };
  if (first == second) {
    if (scalar.onEqual == ScalarOp::OnEqual::Constant) {
      const Scalar zeros[2];
      return splat(scalar({zeros, dtype, op->type().dtype()}));
    }
    if (scalar.onEqual == ScalarOp::OnEqual::Operand) return first;
  }
  if (op->is("arith.cmpf") && (scalar.name == "true" || scalar.name == "false"))
    return splat(Scalar::ofInt(scalar.name == "true" ? 1 : 0));
  if (!first.constant() && !second.constant()) return {};
  if (const Combiner* combiner = findCombiner(op->name())) {
    // Adding 0 turns -0 into 0; only -0 leaves every number as it is.
    const Scalar neutral = isFloat(dtype) && combiner->kind == "add" ? Scalar::ofFloat(-0.0) : combiner->neutral(dtype);
    if (isSplatOf(second, neutral)) return first;
    if (isSplatOf(first, neutral)) return second;
  }
  if (op->is("arith.muli") && (isSplatOf(first, {}) || isSplatOf(second, {}))) return splat({});
  if (op->is("arith.ori") && dtype == DType::Bool &&
      (isSplatOf(first, Scalar::ofInt(1)) || isSplatOf(second, Scalar::ofInt(1))))
    return splat(Scalar::ofInt(1));
  return scalar.rightIdentity && isSplatOf(second, Scalar::of(*scalar.rightIdentity, dtype)) ? first : Value();
}

Folded foldScalarOp(Op* op) {
  const ScalarOp& scalar = *scalarOpOf(op);
  std::array<Scalar, 3> values;
  for (int at = 0; at < op->numOperands(); ++at) {
    const Attr constant = op->operand(at).constant();
    if (!constant.isSplat()) return foldIdentity(op, scalar);
    values.at(at) = constant.scalar();
  }
  return Attr::splat(op->type(), scalar({values.data(), op->operand(0).type().dtype(), op->type().dtype()}));
}

OpDef definitionOf(const ScalarOp& op) {
  return {.name = op.name,
          .operands = op.arity,
          .results = 1,
          .infer = isCast(op.form) ? nullptr : inferScalarResult,
          .verify = verifyScalarOp,
          .fold = foldScalarOp,
          .parse = parseScalarOp,
          .print = printScalarOp,
          .scalar = &op};
}

}  // namespace

const ScalarOp* scalarOpOf(const Op* op) {
  const ScalarOp* scalar = op->def().scalar;
  if (!scalar || !isComparison(op->def())) return scalar;
  return &predicates(scalar->domain)[op->attr("predicate").scalar().asInt()];
}

bool allows(const Op* op, std::string_view flag) {
  const Strings flags = fastMathFlags(op);
  return contains(flags, flag) || contains(flags, "fast");
}

void allow(Op* op, std::string_view flag) {
  if (allows(op, flag)) return;
  const Strings flags = fastMathFlags(op) + Strings{std::string(flag)};
  op->setAttr(kFastMath, Attr::foreign(op->context(), str("{}<{}>", kFastMathPrefix, join(flags, ","))));
}

void registerScalarOp(Context& context, const ScalarOp& op) {
  if (op.arity < 1 || op.arity > 3) fail("the scalar op '{}' must have 1 to 3 operands", op.name);
  context.registerOp(definitionOf(op));
  addArrayFunction(context, op);
}

Value compare(Builder& builder, std::string_view predicate, Value left, Value right) {
  const Domain domain = domainOf(left.type());
  const ScalarOp* row = findNamed(predicates(domain), predicate);
  if (!row) throw InternalError(str("there is no predicate '{}' for {}", predicate, left.type()));
  return builder.make(domain == Domain::Float ? "arith.cmpf" : "arith.cmpi", {left, right}, {},
                      {{"predicate", builder.integerAttr(row - predicates(domain).data())}});
}

void addArithOps(Context& context) {
  context.registerOp({.name = "arith.constant",
                      .results = 1,
                      .traits = kConstant,
                      .verify = verifyConstant,
                      .parse = parseConstant,
                      .print = printConstant});
  for (Domain domain : {Domain::Integer, Domain::Float}) {
    OpDef comparison = definitionOf(predicates(domain)[0]);
    comparison.name = domain == Domain::Float ? "arith.cmpf" : "arith.cmpi";
    context.registerOp(comparison);
  }
  // Those of the `weft` dialect serve passes, and are no functions of the array language.
  for (const ScalarOp& op : scalarOps())
    op.name.starts_with("weft.") ? void(context.registerOp(definitionOf(op))) : registerScalarOp(context, op);
}

}  // namespace weft
