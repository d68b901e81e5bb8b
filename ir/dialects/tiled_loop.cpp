// linalg.tiled_loop. Its operands are the lower bounds, upper bounds, steps, `num_ins` inputs, and the outputs.
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"

namespace weft {
namespace {

void parseTiledLoop(OpParser& parser, OpState& state) {
  Context& context = parser.context();
  OpParser::Arguments arguments = parser.loopHeader(state);
  const Strings allParallel(arguments.size(), "parallel");
  state.setAttr("num_ins", Attr::integer(context, parser.accept("ins") ? parser.bindings(state, arguments, true) : 0));
  const int numOuts = parser.accept("outs") ? parser.bindings(state, arguments, true) : 0;
  for (Value out : subrange(state.operands, count(state.operands) - numOuts)) {
    if (out.type().isTensor()) state.resultTypes.push_back(out.type());
  }
  state.setAttr("iterator_types",
                parser.accept("iterators") ? parser.attribute() : Attr::strings(context, allParallel));
  if (parser.accept("distribution")) state.setAttr("distribution_types", parser.attribute());
  parser.region(state, arguments);
  parser.attributes(state);
}

void printTiledLoop(OpPrinter& printer, Op* op) {
  const int rank = Loop(op).rank();
  const auto numIns = static_cast<int>(op->intAttr("num_ins"));
  const Values arguments = subrange(op->body().arguments(), rank);
  const Values operands = op->operands(3 * rank);
  printer.loopHeader(op, rank);
  for (auto [keyword, first, length] : {std::tuple("ins ", 0, numIns), {"outs ", numIns, count(operands) - numIns}}) {
    if (length == 0) continue;
    printer.continueLine();
    printer << keyword;
    printer.bindings(subrange(arguments, first, length), subrange(operands, first, length), true);
  }
  const Attr iterators = op->attr("iterator_types");
  if (contains(iterators.texts(), "reduction")) printer << " iterators" << iterators.str();
  if (const Attr names = op->attr("distribution_types")) printer << " distribution" << names.str();
  printer << " ";
  printer.region(op->body());
  printer.attributes(op, {"num_ins", "iterator_types", "distribution_types"});
}

void verifyTiledLoop(Op* op) {
  const Strings iterators = op->attr("iterator_types", AttrKind::Array).texts();
  const int rank = (op->numOperands() - op->body().numArguments()) / 2;
  requireLoopRank(op, rank);
  require(count(iterators) == rank, op, "has {}, but {}", counted(rank, "loop"), counted(count(iterators), "iterator"));
  for (const std::string& kind : iterators) {
    require(kind == "parallel" || kind == "reduction", op,
            "has the iterator '{}', which is neither parallel nor reduction", kind);
  }
  if (op->attr("distribution_types")) {
    const Attrs& names = op->attr("distribution_types", AttrKind::Array).items();
    require(count(names) == rank, op, "has {}, but {}", counted(rank, "loop"),
            counted(count(names), "distribution name"));
    require(allOf(names, [](Attr name) { return name.is(AttrKind::String); }), op,
            "needs distribution names that are strings");
  }
  const int64_t numIns = op->intAttr("num_ins");
  require(numIns >= 0 && numIns <= op->numOperands() - 3 * rank, op, "has too few operands");
  requireIndices(op, op->operands(0, 3 * rank));
  requirePositiveSteps(op);

  Types results;
  for (Type out : typesOf(op->operands(3 * rank + static_cast<int>(numIns)))) {
    require(out.isArray(), op, "needs outs that are tensors or memrefs, not {}", out);
    if (out.isTensor()) results.push_back(out);
  }
  requireTypes(op, "its results", typesOf(op->results()), results);
  requireRegion(op, op->body(), typesOf(op->operands(2 * rank)), results);
}

}  // namespace

void addTiledLoopOp(Context& context) {
  context.registerOp({.name = "linalg.tiled_loop",
                      .operands = atLeast(3),
                      .results = atLeast(0),
                      .traits = kLoop | kSharesOuts,
                      .verify = verifyTiledLoop,
                      .regions = 1,
                      .terminator = "linalg.yield",
                      .parse = parseTiledLoop,
                      .print = printTiledLoop});
}

}  // namespace weft
