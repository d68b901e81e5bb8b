// The syntax of the named structured ops. Those with a region or a list of axes leave their result types unwritten.
#include "ir/dialects/dialects.h"
#include "ir/dialects/named_ops.h"

namespace weft {
namespace {

bool hasRegion(const NamedOp& named) { return named.name == "linalg.map" || named.name == "linalg.reduce"; }
bool impliesResults(const NamedOp& named) { return hasRegion(named) || !named.list.empty(); }

// `{ arith.addf }`
std::optional<OpState> parsePayload(OpParser& parser) {
  if (!parser.accept("{")) return std::nullopt;
  const Location start = parser.location();
  OpState payload{parser.context().findOp(parser.word()), start};
  if (!payload.def || !payload.def->scalar) fail(start, "expected the name of a scalar op");
  parser.attributes(payload);
  parser.expect("}");
  return payload;
}

// The op gets the inputs, or in a reduction the total and then the input.
Region* buildPayload(Builder& builder, OpState payload, const OpState& state, bool reduces) {
  return builder.region(elementTypes(state.operands), "linalg.yield", [&](Values elements) {
    payload.resultTypes = {elements.back().type()};
    if (reduces) std::rotate(elements.begin(), elements.end() - 1, elements.end());
    payload.operands = reduces ? elements : subrange(elements, 0, count(elements) - 1);
    return builder.create(payload)->results();
  });
}

void parseOwnRegion(OpParser& parser, OpState& state) {
  OpParser::Arguments arguments;
  parser.list("(", ")", [&] {
    arguments.push_back(parser.argument());
    parser.expect(":");
    arguments.back().type = parser.type();
    parser.skipLocation();
  });
  parser.region(state, arguments);
}

void parseNamed(OpParser& parser, OpState& state) {
  const NamedOp& named = *findNamedOp(state.def->name);
  const auto payload = hasRegion(named) ? parsePayload(parser) : std::nullopt;
  for (std::string_view keyword : {"kind", "indexing_maps"}) {
    if (!parser.accept(keyword)) continue;
    parser.expect("=");
    state.setAttr(keyword, parser.attribute());
  }
  parser.attributes(state);
  const int numInputs = parseOperandGroup(parser, state, "ins");
  const int numOutputs = parseOperandGroup(parser, state, "outs");
  if (named.numInputs >= 0 && (numInputs != named.numInputs || numOutputs != 1))
    fail("'{}' needs ins with {} and outs with one", named.name, counted(named.numInputs, "operand"));
  if (numOutputs == 0 || (numInputs == 0 && !hasRegion(named))) fail("'{}' needs ins and outs", named.name);
  if (!named.list.empty()) {
    parser.expect(named.list);
    parser.expect("=");
    Ints axes;
    parser.list("[", "]", [&] { axes.push_back(parser.integer()); });
    state.setAttr(named.list, Attr::intArray(Type::of(parser.context(), DType::I64), axes));
  }
  parser.attributes(state);
  if (impliesResults(named)) state.resultTypes = tensorTypes(subrange(state.operands, numInputs));
  if (!impliesResults(named) && parser.accept("->")) state.resultTypes = parser.resultTypes();
  for (Type element : elementTypes(state.operands)) {
    if (!element.isScalar()) fail("'{}' cannot work on {}", named.name, element);
  }
  // Its generic form has no default for them.
  if (state.def->name == "linalg.elementwise" && !state.attr("indexing_maps"))
    state.setAttr("indexing_maps", mapsAttr(parser.context(), elementwiseMaps(state.operands)));
  if (hasRegion(named) && !payload) return parseOwnRegion(parser, state);
  Builder builder(parser.context(), *Region::create(parser.context()), state.location);
  state.regions = {payload ? buildPayload(builder, *payload, state, !named.list.empty())
                           : named.buildBody(builder, state)};
}

void printNamed(OpPrinter& printer, Op* op) {
  const NamedOp& named = *findNamedOp(op->name());
  const Structured structured(op);
  if (op->attr("kind")) printer << " kind=" << op->attr("kind").str();
  if (op->is("linalg.contract") || structured.maps() != named.describe(op).maps)
    printer << " indexing_maps = " << op->attr("indexing_maps").str();
  if (!impliesResults(named)) printer.attributes(op, {"kind", "indexing_maps"});
  printOperands(printer, structured);
  if (!impliesResults(named)) return printResults(printer, op);
  if (!named.list.empty()) printer << " " << named.list << " = [" << join(op->intsAttr(named.list)) << "]";
  printer.attributes(op, {named.list});
  if (!hasRegion(named)) return;
  const Strings arguments = mapped(op->body().arguments(), [&](Value argument) {
    return str("%{}: {}", printer.nameOf(argument), argument.type());
  });
  printer << " (" << join(arguments) << ") ";
  printer.region(op->body());
}

void verifyNamed(Op* op) {
  const int numOutputs = op->body().empty() ? 1 : op->body().back()->numOperands();
  require(op->is("linalg.reduce") ? 2 * numOutputs == op->numOperands() : numOutputs == 1, op, "needs one output{}",
          op->is("linalg.reduce") ? " for each input" : "");
  require(!op->attr("indexing_maps") || !impliesResults(*findNamedOp(op->name())), op, "takes no indexing maps");
  require(!op->attr("cast") || !op->name().starts_with("weft."), op, "takes no cast");
  verifyStructured(op);
}

}  // namespace

void addNamedOps(Context& context) {
  for (const NamedOp& named : namedOps()) {
    OpDef def = structuredOp(named.name);
    if (named.numInputs >= 0) def.operands = named.numInputs + 1;
    if (impliesResults(named)) def.segments = nullptr;
    def.verify = verifyNamed;
    def.parse = parseNamed;
    def.print = printNamed;
    def.iterate = [](const Op* op) { return findNamedOp(op->name())->describe(op); };
    context.registerOp(def);
  }
}

}  // namespace weft
