// What all array ops share: their syntax, their verifier, and how a row becomes an op.
#include "ir/dialects/array/composite.h"
#include "ir/dialects/dialects.h"

namespace weft {
namespace {

using namespace nd;

const std::vector<Composite>& composites() {
  static const std::vector<Composite> kAll = [] {
    std::vector<Composite> all;
    for (const auto& rows : {shapingOps(), partOps(), indexingOps(), productOps(), reductionOps(), activationOps(),
                             maskOps(), randomOps()})
      all.insert(all.end(), rows.begin(), rows.end());
    return all;
  }();
  return kAll;
}

Strings knownAttrs(std::string_view opName) {
  const Composite* composite = findNamed(composites(), opName);
  const Primitive* primitive = findNamed(primitives(), opName);
  return split(composite ? composite->attrs : primitive ? primitive->attrs : "", ' ');
}

// A misspelt attribute would silently give another result. Those of a dialect, with a dot, are kept, and
// so is any on an op that takes none, since stored IR may have them.
void requireKnownAttrs(const OpState& state) {
  const Strings known = state.attrs.empty() ? Strings() : knownAttrs(state.def->name);
  const bool takesWords = contains(known, "mode") || contains(known, "combine");
  for (const NamedAttr& attr : state.attrs) {
    const bool couldBeMeant =
        takesWords || attr.value.isInteger() || attr.value.holdsInts() || attr.value.is(AttrKind::Unit);
    if (known.empty() || contains(known, attr.name) || contains(attr.name, '.') || !couldBeMeant) continue;
    fail("'{}' has no attribute '{}' (it takes {}){}", state.def->name, attr.name, join(known),
         suggest(attr.name, known));
  }
}

bool hasSubscripts(const OpDef& def) { return contains(knownAttrs(def.name), kSubscripts); }

// `%a[1:-1, ::2, %i], %v`. The operands within the brackets come last.
void parseSubscripted(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  Values bounds;
  Strings subscripts;
  parser.list("[", "]", [&] {
    std::string& text = subscripts.emplace_back();
    do {
      if (parser.peek() == '%') {
        bounds.push_back(parser.operand());
        text += '?';
      } else if (!contains(std::string_view(":,]"), parser.peek())) {
        text += std::to_string(parser.integer());
      }
    } while (parser.acceptCharacter(':') && !(text += ':').empty());
    if (text.empty()) parser.failExpecting("a subscript");
  });
  if (parser.accept(",")) state.operands.push_back(parser.operand());
  append(state.operands, bounds);
  state.setAttr(kSubscripts, Attr::string(parser.context(), join(subscripts)));
}

void printSubscripted(OpPrinter& printer, Op* op) {
  const std::string& subscripts = op->attr(kSubscripts).text();
  const int numArrays = op->numOperands() - static_cast<int>(std::ranges::count(subscripts, '?'));
  int next = numArrays;
  printer << " " << op->operand(0) << "[";
  for (const char& c : subscripts) c == '?' ? printer << op->operand(next++) : printer << std::string_view(&c, 1);
  printer << "]";
  if (numArrays > 1) printer << ", " << op->operand(1);
  printer.attributes(op, {kSubscripts});
}

void parseArrayOp(OpParser& parser, OpState& state) {
  hasSubscripts(*state.def) ? parseSubscripted(parser, state) : void(state.operands = parser.operands());
  parser.attributes(state);
  requireKnownAttrs(state);
  if (parser.accept(":")) state.resultTypes = {parser.type()};
}

void printArrayOp(OpPrinter& printer, Op* op) {
  if (hasSubscripts(op->def())) {
    printSubscripted(printer, op);
  } else {
    printer << (op->numOperands() > 0 ? " " : "") << op->operands();
    printer.attributes(op);
  }
  printer << " : " << op->type();
}

void verifyArrayOp(Op* op) {
  requireKnownAttrs(op->state());
  const Type inferred = inferredType(op);
  require(compatible(inferred, op->type()), op, "gives {}, not {}", inferred, op->type());
}

Value expandComposite(Builder& builder, const OpState& state) {
  Scope scope(builder);
  return expand(scope, state).value();
}

// A composite has the type of what it builds, so no rule is written twice.
Type inferComposite(const OpState& state) { return expansionOf(state)->back()->operand(0).type(); }

OpDef arrayOp(std::string_view name, Arity operands, Type (*infer)(const OpState&)) {
  return {.name = std::string(name),
          .operands = operands,
          .results = 1,
          .traits = kRefinesShapes,
          .infer = infer,
          .verify = verifyArrayOp,
          .parse = parseArrayOp,
          .print = printArrayOp};
}

}  // namespace

// One that computes, rather than moves elements, takes f16 and bf16 as f32 and rounds once.
Expr nd::expand(Scope& scope, const OpState& state) {
  const Types types = numericOperands(state, false);
  const Composite& composite = *findNamed(composites(), state.def->name);
  const auto lists = [&](std::span<const Composite> rows) { return findNamed(rows, composite.name) != nullptr; };
  const bool computes = lists(productOps()) || lists(reductionOps()) || lists(activationOps());
  if (!computes || !isHalf(types[0].dtype())) return composite.build(Call(scope, state));
  OpState wide = state;
  for (Value& operand : wide.operands) {
    requireSameElements(composite.name, types[0], operand.type());
    operand = widened(scope.wrap(operand)).value().namedAfter(operand);
  }
  const Expr result = composite.build(Call(scope, wide));
  return result.element().isFloat() ? cast(result, types[0].element()) : result;
}

bool isArrayOp(const Op* op) { return op->def().parse == parseArrayOp; }
bool isElementwiseArrayOp(const Op* op) { return op->def().infer == inferElementwise || op->is("array.cast"); }
Type inferredType(const Op* op) { return op->def().infer(op->state()); }

Region* expansionOf(const OpState& state) {
  Context& context = *state.def->context;
  Builder builder(context, *Region::create(context), state.location);
  return builder.region(typesOf(state.operands), "func.return", [&](const Values& arguments) {
    OpState detached = state;
    detached.operands =
        mapped(arguments, [&](Value argument) { return argument.named(state.operands[argument.position()].name()); });
    return Values{state.def->expand(builder, detached)};
  });
}

void addArrayFunction(Context& context, const ScalarOp& function) {
  if (function.domain != Domain::Float || function.form != ScalarOp::Form::Same || function.name.starts_with("arith."))
    return;
  const bool isCovered =
      anyOf(elementwiseOps(), [&](const ElementwiseOp& row) { return row.onFloats == function.name; });
  OpDef def = arrayOp("array" + function.name.substr(std::min(function.name.find('.'), function.name.size())),
                      function.arity, inferElementwise);
  def.elementwise = &function;
  if (!isCovered && !context.findOp(def.name)) context.registerOp(def);
}

void addArrayOps(Context& context) {
  for (const ElementwiseOp& row : elementwiseOps()) context.registerOp(arrayOp(row.name, row.arity, inferElementwise));
  for (const Primitive& row : primitives()) context.registerOp(arrayOp(row.name, row.operands, row.infer));
  for (const Composite& row : composites()) {
    OpDef def = arrayOp(row.name, row.operands, inferComposite);
    def.expand = expandComposite;
    context.registerOp(def);
  }
}

}  // namespace weft
