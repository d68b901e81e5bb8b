// affine.apply, min, max, for, load and store.
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"

namespace weft {
void parseMapOperands(OpParser& parser, OpState& state, const AffineMap& map) {
  const Location start = parser.location();
  const Values dims = parser.operands("(", ")");
  const Values symbols = parser.isNext("[") ? parser.operands("[", "]") : Values();
  if (count(dims) != map.numDims || count(symbols) != map.numSymbols) {
    fail(start, "the map takes {} and {}, but is given {} and {}", counted(map.numDims, "dimension"),
         counted(map.numSymbols, "symbol"), dims.size(), symbols.size());
  }
  append(state.operands, dims + symbols);
}

void printMapOperands(OpPrinter& printer, const AffineMap& map, const Op* op, int first) {
  printer << "(" << op->operands(first, map.numDims) << ")";
  if (map.numSymbols > 0) printer << "[" << op->operands(first + map.numDims, map.numSymbols) << "]";
}

AffineExpr InlineAffine::parse(OpParser& parser) {
  return parser.affineExpr([&] {
    const bool isSymbol = parser.accept("symbol");
    if (isSymbol) parser.expect("(");
    const Value value = parser.operand();
    if (isSymbol) parser.expect(")");
    Values& group = isSymbol ? symbols : dims;
    if (!contains(group, value)) group.push_back(value);
    return (isSymbol ? AffineExpr::symbol : AffineExpr::dim)(indexOf(group, value));
  });
}

std::string InlineAffine::text(OpPrinter& printer, const AffineExpr& expr, const AffineMap& map, const Op* op,
                               int first) {
  return expr.str([&](AffineKind kind, int64_t at) {
    const bool isSymbol = kind == AffineKind::Symbol;
    const std::string_view name =
        printer.nameOf(op->operand(first + static_cast<int>(at) + (isSymbol ? map.numDims : 0)));
    return isSymbol ? str("symbol(%{})", name) : str("%{}", name);
  });
}

namespace {

// `#map(dims)[symbols]`
AffineMap parseAppliedMap(OpParser& parser, OpState& state) {
  AffineMap map = parser.affineMap();
  parseMapOperands(parser, state, map);
  return map;
}

void printAppliedMap(OpPrinter& printer, const AffineMap& map, const Op* op, int first) {
  printMapOperands(printer << map.str(), map, op, first);
}

const AffineMap& requireMap(const Op* op, int firstOperand) {
  const AffineMap& map = op->attr("map", AttrKind::Map).map();
  const int given = op->numOperands() - firstOperand;
  require(given == map.numInputs(), op, "has a map with {}, but {}", counted(map.numInputs(), "input"),
          counted(given, "operand"));
  requireIndices(op, op->operands(firstOperand));
  return map;
}

void parseArithmetic(OpParser& parser, OpState& state) {
  state.setAttr("map", Attr::of(parser.context(), parseAppliedMap(parser, state)));
  parser.attributes(state);
}

void printArithmetic(OpPrinter& printer, Op* op) {
  printAppliedMap(printer << " ", op->attr("map").map(), op, 0);
  printer.attributes(op, {"map"});
}

void verifyArithmetic(Op* op) {
  const int results = requireMap(op, 0).numResults();
  require(op->is("affine.apply") ? results == 1 : results > 0, op, "cannot have a map with {}",
          counted(results, "result"));
  requireIndices(op, op->results());
}

Folded foldArithmetic(Op* op) {
  const Indices results = pruneExtremes(Index::resultsOf(op), op->is("affine.max") ? -1 : 1);
  if (results.size() != 1) return {};
  if (const auto constant = results[0].constant()) return Attr::number(op->type(), Scalar::ofInt(*constant));
  const Values operands = results[0].operands();
  if (operands.size() == 1 && results[0] == Index(operands[0])) return operands[0];
  for (Value operand : op->operands()) {
    if (results[0] == Index(operand)) return operand;
  }
  return {};
}

void parseBound(OpParser& parser, OpState& state, std::string_view keyword, std::string_view attr) {
  parser.accept(keyword);
  AffineMap map;
  if (parser.peek() == '%') {
    state.operands.push_back(parser.operand());
    map = {0, 1, {AffineExpr::symbol(0)}};
  } else if (isDigit(parser.peek()) || parser.peek() == '-') {
    map.results = {parser.integer()};
  } else {
    map = parseAppliedMap(parser, state);
  }
  state.setAttr(attr, Attr::of(parser.context(), map));
}

void parseAffineFor(OpParser& parser, OpState& state) {
  const Type index = Type::index(parser.context());
  OpParser::Arguments arguments = {parser.argument(index)};
  parser.expect("=");
  parseBound(parser, state, "max", "lowerBoundMap");
  parser.expect("to");
  parseBound(parser, state, "min", "upperBoundMap");
  state.setAttr("step", Attr::number(index, Scalar::ofInt(parser.accept("step") ? parser.integer() : 1)));
  parseCarried(parser, state, arguments);
  parser.region(state, arguments);
  parser.attributes(state);
}

void printBound(OpPrinter& printer, const AffineMap& map, const Op* op, int first, std::string_view keyword) {
  if (map.numInputs() == 0 && map.numResults() == 1) {
    printer << std::to_string(map.results[0].constant());
  } else if (map == AffineMap{0, 1, {AffineExpr::symbol(0)}}) {
    printer << op->operand(first);
  } else {
    printAppliedMap(printer << (map.numResults() > 1 ? keyword : ""), map, op, first);
  }
}

void printAffineFor(OpPrinter& printer, Op* op) {
  const AffineMap& lower = op->attr("lowerBoundMap").map();
  printBound(printer << " " << op->body().argument(0) << " = ", lower, op, 0, "max ");
  printBound(printer << " to ", op->attr("upperBoundMap").map(), op, lower.numInputs(), "min ");
  if (op->intAttr("step") != 1) printer << " step " << std::to_string(op->intAttr("step"));
  printCarried(printer, op);
  printer << " ";
  printer.region(op->body());
  printer.attributes(op, {"lowerBoundMap", "upperBoundMap", "step"});
}

Ints forSegments(Op* op) {
  return {op->attr("lowerBoundMap").map().numInputs(), op->attr("upperBoundMap").map().numInputs(), op->numResults()};
}

void verifyAffineFor(Op* op) {
  for (std::string_view bound : {"lowerBoundMap", "upperBoundMap"}) {
    require(op->attr(bound, AttrKind::Map).map().numResults() > 0, op, "needs a bound with a result");
  }
  require(op->intAttr("step") > 0, op, "needs a positive step, not {}", op->intAttr("step"));
  const Type index = Type::index(op->context());
  const Types results = typesOf(op->results());
  const Ints segments = forSegments(op);
  requireTypes(op, "its operands", typesOf(op->operands()), Types(segments[0] + segments[1], index) + results);
  requireRegion(op, op->body(), Types{index} + results, results);
}

// `%memref[%i + symbol(%n), 1] : type`
void parseAccess(OpParser& parser, OpState& state) {
  if (state.def->name == "affine.store") {
    state.operands.push_back(parser.operand());
    parser.expect(",");
  }
  const Value memref = parser.operand();
  InlineAffine indices;
  std::vector<AffineExpr> results;
  parser.list("[", "]", [&] { results.push_back(indices.parse(parser)); });
  state.setAttr("map", Attr::of(parser.context(), AffineMap{count(indices.dims), count(indices.symbols), results}));
  parser.attributes(state);
  parser.expect(":");
  append(state.operands, Values{parser.typed(memref)} + indices.dims + indices.symbols);
}

void printAccess(OpPrinter& printer, Op* op) {
  const int position = op->is("affine.store") ? 1 : 0;
  const AffineMap& map = op->attr("map").map();
  const auto textOf = [&](const AffineExpr& index) {
    return InlineAffine::text(printer, index, map, op, position + 1);
  };
  printer << " " << op->operands(0, position + 1) << "[" << join(mapped(map.results, textOf)) << "]";
  printer.attributes(op, {"map"});
  printer << " : " << op->operand(position).type();
}

void verifyAccess(Op* op) {
  const int position = op->is("affine.store") ? 1 : 0;
  const Type type = op->operand(position).type();
  requireArray(op, type);
  const int given = requireMap(op, position + 1).numResults();
  require(given == type.rank(), op, "needs one index for each of the {} axes of {}, but has {}", type.rank(), type,
          given);
  requireType(op, "its value", position == 1 ? op->operand(0).type() : op->type(), type.element());
}

}  // namespace

void addAffineOps(Context& context) {
  for (const char* name : {"affine.apply", "affine.min", "affine.max"}) {
    context.registerOp({.name = name,
                        .operands = atLeast(0),
                        .results = 1,
                        .infer = inferIndex,
                        .verify = verifyArithmetic,
                        .fold = foldArithmetic,
                        .parse = parseArithmetic,
                        .print = printArithmetic});
  }
  context.registerOp({.name = "affine.for",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .traits = kLoop | kSequential,
                      .verify = verifyAffineFor,
                      .regions = 1,
                      .terminator = "affine.yield",
                      .parse = parseAffineFor,
                      .print = printAffineFor,
                      .segments = forSegments});
  context.registerOp(terminatorOp("affine.yield"));
  context.registerOp({.name = "affine.load",
                      .operands = atLeast(1),
                      .results = 1,
                      .effect = Effect::Reads,
                      .infer = inferElement,
                      .verify = verifyAccess,
                      .parse = parseAccess,
                      .print = printAccess,
                      .accessed = 0});
  context.registerOp({.name = "affine.store",
                      .operands = atLeast(2),
                      .effect = Effect::Writes,
                      .verify = verifyAccess,
                      .parse = parseAccess,
                      .print = printAccess,
                      .accessed = 1});
}

}  // namespace weft
