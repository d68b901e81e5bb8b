// Structured control flow: scf.for, scf.if and scf.parallel with its reductions.
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"

namespace weft {

void parseCarried(OpParser& parser, OpState& state, OpParser::Arguments& arguments) {
  if (!parser.accept("iter_args")) return;
  const int carried = parser.bindings(state, arguments, false);
  parser.expect("->");
  const Location start = parser.location();
  state.resultTypes = parser.resultTypes();
  if (count(state.resultTypes) != carried) {
    fail(start, "the loop carries {}, but has {}", counted(carried, "value"),
         counted(count(state.resultTypes), "type"));
  }
  for (int at = 0; at < carried; ++at) {
    Value& init = state.operands[state.operands.size() - carried + at];
    init = parser.coerce(init, state.resultTypes[at], start);
    arguments[arguments.size() - carried + at].type = init.type();
  }
}

void printCarried(OpPrinter& printer, Op* op) {
  if (op->numResults() == 0) return;
  printer << " iter_args";
  printer.bindings(subrange(op->body().arguments(), 1), op->operands(op->numOperands() - op->numResults()), false);
  printer << " -> (" << typesOf(op->results()) << ")";
}

void parseBranches(OpParser& parser, OpState& state) {
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
  Region* then = parser.region(state);
  if (then->empty()) Builder(parser.context(), *then, state.location).create(state.def->terminator);
  if (parser.accept("else")) {
    parser.region(state);
  } else {
    state.regions.push_back(Region::create(parser.context()));
  }
  parser.attributes(state);
}

void printBranches(OpPrinter& printer, const Op* op) {
  printer << " ";
  if (op->numResults() > 0) printer << "-> (" << typesOf(op->results()) << ") ";
  printer.region(op->body());
  const Region& otherwise = op->body(1);
  if (op->numResults() > 0 || otherwise.front() != otherwise.back()) {
    printer << " else ";
    printer.region(otherwise);
  }
}

void verifyBranches(const Op* op) {
  require(op->numResults() == 0 || !op->body(1).empty(), op, "with results needs an else");
  for (const Region* region : op->regions()) {
    if (region == &op->body() || !region->empty()) requireRegion(op, *region, {}, typesOf(op->results()));
  }
}

void requirePositiveSteps(Op* op) {
  const Loop loop(op);
  for (int dim = 0; dim < loop.rank(); ++dim) {
    const int64_t step = loop.step(dim).constantInt().value_or(1);
    checkValues([&] { require(step > 0, op, "needs a positive step, not {}", step); });
  }
}

namespace {

void parseFor(OpParser& parser, OpState& state) {
  if (parser.isNext("unsigned")) fail(parser.location(), "scf.for with unsigned bounds is not supported");
  OpParser::Arguments arguments = {parser.argument()};
  for (std::string_view keyword : {"=", "to", "step"}) {
    parser.expect(keyword);
    state.operands.push_back(parser.operand());
  }
  parseCarried(parser, state, arguments);
  arguments[0].type = parser.accept(":") ? parser.type() : Type::index(parser.context());
  parser.region(state, arguments);
  parser.attributes(state);
}

void printFor(OpPrinter& printer, Op* op) {
  const Loop loop(op);
  printer << " " << loop.variable() << " = " << loop.lower() << " to " << loop.upper() << " step " << loop.step();
  printCarried(printer, op);
  if (!loop.variable().type().isIndex()) printer << " : " << loop.variable().type();
  printer << " ";
  printer.region(op->body());
  printer.attributes(op);
}

void verifyFor(Op* op) {
  const Types results = typesOf(op->results());
  const Type counter = op->body().numArguments() > 0 ? op->body().argument(0).type() : op->operand(0).type();
  require(counter.isSignless() && !counter.isBool(), op, "needs bounds that are indices or integers, not {}", counter);
  require(!op->attr("unsignedCmp"), op, "with unsigned bounds is not supported");
  requireTypes(op, "its bounds and initial values", typesOf(op->operands()), Types(3, counter) + results);
  requireRegion(op, op->body(), Types{counter} + results, results);
  requirePositiveSteps(op);
}

void parseIf(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  parseBranches(parser, state);
}

void printIf(OpPrinter& printer, Op* op) {
  printBranches(printer << " " << op->operand(0), op);
  printer.attributes(op);
}

void verifyIf(Op* op) {
  requireType(op, "its condition", op->operand(0).type(), Type::of(op->context(), DType::Bool));
  verifyBranches(op);
}

void parseParallel(OpParser& parser, OpState& state) {
  const OpParser::Arguments variables = parser.loopHeader(state);
  if (parser.accept("init")) append(state.operands, parser.operands("(", ")"));
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
  parser.region(state, variables);
  parser.attributes(state);
}

void printParallel(OpPrinter& printer, Op* op) {
  const Loop loop(op);
  printer.loopHeader(op, loop.rank());
  if (op->numResults() > 0) printer << " init (" << loop.inits() << ") -> (" << typesOf(op->results()) << ")";
  printer << " ";
  printer.region(op->body());
  printer.attributes(op);
}

void verifyParallel(Op* op) {
  const size_t rank = op->body().numArguments();
  const Types results = typesOf(op->results());
  const Type index = Type::index(op->context());
  requireLoopRank(op, static_cast<int>(rank));
  requireTypes(op, "its bounds and initial values", typesOf(op->operands()), Types(3 * rank, index) + results);
  requireRegion(op, op->body(), Types(rank, index), results);
  requirePositiveSteps(op);
  for (Type type : results) require(type.isScalar() || type.isVector(), op, "cannot reduce values of type {}", type);
}

void parseReduce(OpParser& parser, OpState& state) {
  if (parser.accept("(")) {
    parser.typedOperands(state);
    parser.expect(")");
  }
  for (int at = 0; at < count(state.operands); ++at) {
    if (at > 0) parser.expect(",");
    parser.region(state);
  }
  parser.attributes(state);
}

void printReduce(OpPrinter& printer, Op* op) {
  if (op->numOperands() > 0) {
    printer << "(";
    printer.typedOperands(op->operands());
    printer << ")";
  }
  for (int at = 0; at < op->numOperands(); ++at) {
    printer << (at == 0 ? " " : ", ");
    printer.region(op->body(at), true);
  }
  printer.attributes(op);
}

void verifyReduce(Op* op) {
  require(count(op->regions()) == op->numOperands(), op, "needs one region for each operand");
  for (int at = 0; at < op->numOperands(); ++at) {
    const Type type = op->operand(at).type();
    requireRegion(op, op->body(at), {type, type}, {type});
  }
}

}  // namespace

void addScfOps(Context& context) {
  context.registerOp({.name = "scf.for",
                      .operands = atLeast(3),
                      .results = atLeast(0),
                      .traits = kLoop | kSequential,
                      .verify = verifyFor,
                      .regions = 1,
                      .terminator = "scf.yield",
                      .parse = parseFor,
                      .print = printFor});
  context.registerOp({.name = "scf.if",
                      .operands = 1,
                      .results = atLeast(0),
                      .traits = kBranches,
                      .verify = verifyIf,
                      .regions = 2,
                      .terminator = "scf.yield",
                      .parse = parseIf,
                      .print = printIf});
  context.registerOp({.name = "scf.parallel",
                      .operands = atLeast(3),
                      .results = atLeast(0),
                      .traits = kLoop,
                      .verify = verifyParallel,
                      .regions = 1,
                      .terminator = "scf.reduce",
                      .parse = parseParallel,
                      .print = printParallel,
                      .segments = [](Op* op) {
                        const int rank = Loop(op).rank();
                        return Ints{rank, rank, rank, op->numResults()};
                      }});
  context.registerOp({.name = "scf.reduce",
                      .operands = atLeast(0),
                      .traits = kTerminator,
                      .verify = verifyReduce,
                      .regions = atLeast(0),
                      .terminator = "scf.reduce.return",
                      .parse = parseReduce,
                      .print = printReduce});
  context.registerOp(terminatorOp("scf.reduce.return"));
  context.registerOp(terminatorOp("scf.yield"));
}

}  // namespace weft
