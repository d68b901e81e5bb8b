#include "ir/dialects/weft.h"

#include "ir/dialects/arith.h"
#include "ir/dialects/dialects.h"

namespace weft {
namespace {

// `weft.on_processors ["y", "x"] (%rows, %columns) outs (%t = %init: type) { ... }` runs its region once for each
// point of the grid. On tensors it means that each processor in turn updates the outs; they must touch
// different elements, so that they can run at once.
void parseOnProcessors(OpParser& parser, OpState& state) {
  state.setAttr("names", parser.attribute());
  state.operands = parser.operands("(", ")");
  OpParser::Arguments arguments;
  if (parser.accept("outs")) parser.bindings(state, arguments, true);
  state.resultTypes = mapped(arguments, [](const OpParser::Argument& argument) { return argument.type; });
  Region* body = parser.region(state, arguments);
  if (body->empty()) Builder(parser.context(), *body, state.location).create("weft.yield");
  parser.attributes(state);
}

void printOnProcessors(OpPrinter& printer, Op* op) {
  const int rank = op->numOperands() - op->numResults();
  printer << " " << op->attr("names").str() << " (" << op->operands(0, rank) << ") ";
  if (op->numResults() > 0) {
    printer << "outs ";
    printer.bindings(op->body().arguments(), op->operands(rank), true);
    printer << " ";
  }
  printer.region(op->body());
  printer.attributes(op, {"names"});
}

void verifyOnProcessors(Op* op) {
  const Attrs& names = op->attr("names", AttrKind::Array).items();
  requireLoopRank(op, count(names));
  require(!op->attr("iterator_types"), op, "has no iterators");
  for (const Attr& name : names) {
    require(name.is(AttrKind::String) && &names[indexOf(names, name)] == &name, op,
            "needs names that are different strings");
  }
  const Types results = typesOf(op->results());
  require(allOf(results, [](Type type) { return type.isTensor(); }), op, "needs outs that are tensors");
  requireTypes(op, "its counts and outs", typesOf(op->operands()),
               Types(names.size(), Type::index(op->context())) + results);
  requireRegion(op, op->body(), results, results);
}

void verifyQuery(Op* op) {
  op->attr("name", AttrKind::String);
  requireIndices(op, op->results());
}

void verifyCheck(Op* op) {
  op->attr("message", AttrKind::String);
  requireType(op, "its condition", op->operand(0).type(), Type::of(op->context(), DType::Bool));
  requireIndices(op, op->operands(1));
}

Type inferArena(const OpState& state) { return Type::memref({dynamic}, Type::of(*state.def->context, DType::I8)); }

void verifyArena(Op* op) {
  requireIndices(op, op->operands());
  requireType(op, "its result", op->type(), inferArena(op->state()));
  require(op->parentOp() && op->parentOp()->is("func.func"), op, "must stand directly in a function");
}

}  // namespace

std::string fillMessage(std::string message, const Strings& numbers) {
  size_t at = 0;
  for (const std::string& number : numbers) {
    at = message.find("{}", at);
    if (at == std::string::npos) break;
    message.replace(at, 2, number);
    at += number.size();
  }
  return message;
}

std::string describe(Value value) { return value.name().empty() ? "an operand" : str("%{:.40}", value.name()); }

void buildCheck(Builder& builder, Value condition, std::string_view message, const Indices& numbers,
                std::string_view kind) {
  if (condition.constantInt() == 1) return;
  Op* check = builder.create("weft.check", Values{condition} + materialize(builder, numbers), {},
                             {{"message", builder.stringAttr(message)}});
  if (!kind.empty()) check->setAttr(kind, Attr::unit(builder.context()));
  if (!condition.constant() || (check->parentOp() && !check->parentOp()->has(kIsolated))) return;
  const Strings known = mapped(extentsOf(numbers), [](int64_t number) { return join(Ints{number}); });
  fail(builder.location(), "{}", fillMessage(std::string(message), known));
}

void checkEqual(Builder& builder, const Index& left, const Index& right, std::string_view message) {
  if (left == right) return;
  // One order for both ways of asking lets CSE merge them.
  Values pair = materialize(builder, {left, right});
  if (pair[0].constant() || (!pair[1].constant() && pair[0].id() > pair[1].id())) std::swap(pair[0], pair[1]);
  buildCheck(builder, compare(builder, "eq", pair[0], pair[1]), message, {left, right});
}

Value queryProcessor(Builder& builder, std::string_view opName, std::string_view name) {
  return builder.make(opName, {}, {}, {{"name", builder.stringAttr(name)}});
}

std::pair<Op*, int> findGrid(const Op* op, const std::string& name) {
  for (Op* grid = op->enclosing("weft.on_processors"); grid; grid = grid->enclosing("weft.on_processors")) {
    if (const int position = indexOf(grid->attr("names").texts(), name); position >= 0) return {grid, position};
  }
  return {nullptr, -1};
}

void addWeftOps(Context& context) {
  context.registerOp({.name = "weft.on_processors",
                      .operands = atLeast(1),
                      .results = atLeast(0),
                      .traits = kLoop | kSharesOuts,
                      .verify = verifyOnProcessors,
                      .regions = 1,
                      .terminator = "weft.yield",
                      .parse = parseOnProcessors,
                      .print = printOnProcessors});
  context.registerOp(terminatorOp("weft.yield"));
  for (const char* name : {"weft.proc_id", "weft.num_procs"}) {
    context.registerOp({.name = name,
                        .results = 1,
                        .effect = Effect::Pinned,
                        .format = "$name {}",
                        .infer = inferIndex,
                        .verify = verifyQuery});
  }
  context.registerOp(
      {.name = "weft.num_threads", .results = 1, .format = "{}", .infer = inferIndex, .verify = [](Op* op) {
         requireIndices(op, op->results());
       }});
  context.registerOp({.name = "weft.clock",
                      .results = 1,
                      .effect = Effect::Writes,
                      .format = "{}",
                      .infer = inferIndex,
                      .verify = [](Op* op) { requireIndices(op, op->results()); }});
  context.registerOp({.name = "weft.check",
                      .operands = atLeast(1),
                      .effect = Effect::Checks,
                      .traits = kMayFail,
                      .format = "% , $message ( %* ) {}",
                      .verify = verifyCheck});
  // Tells the caller the results' extents that depend on data, and ends the call if it has given too little room.
  context.registerOp({.name = "weft.report_extents",
                      .operands = atLeast(1),
                      .effect = Effect::Writes,
                      .traits = kMayFail,
                      .format = "%* {}",
                      .verify = [](Op* op) { requireIndices(op, op->operands()); }});
  // These two count as writes only so that they stay where they are.
  context.registerOp({.name = "weft.exit_unless",
                      .operands = 1,
                      .effect = Effect::Writes,
                      .traits = kExitsLoop,
                      .format = "% {}",
                      .verify = [](Op* op) {
                        require(op->parentOp() && op->parentOp()->is("scf.for"), op,
                                "must stand directly in an scf.for");
                        for (const Op* earlier = op->previous(); earlier; earlier = earlier->previous())
                          require(earlier->effect() != Effect::Writes && !earlier->has(kStructured), op,
                                  "must come before the work of its trip");
                        requireType(op, "its condition", op->operand(0).type(), Type::of(op->context(), DType::Bool));
                      }});
  context.registerOp({.name = "weft.prefetch",
                      .operands = atLeast(1),
                      .effect = Effect::Writes,
                      .format = "% [ %* ] {} : t0",
                      .verify = [](Op* op) { requireAccess(op, 0); }});
  context.registerOp({.name = "weft.take_next",
                      .operands = atLeast(1),
                      .results = 1,
                      .effect = Effect::Writes,
                      .format = "% [ %* ] {} : t0",
                      .infer = inferIndex,
                      .verify = [](Op* op) {
                        requireAccess(op, 0);
                        require(op->operand(0).type().element().isIndex(), op,
                                "needs a memref of indices as its counter");
                        requireIndices(op, op->results());
                      }});
  context.registerOp({.name = "weft.until_aligned",
                      .operands = atLeast(1),
                      .results = 1,
                      .format = "% [ %* ] {} : t0",
                      .infer = inferIndex,
                      .verify = [](Op* op) {
                        requireAccess(op, 0);
                        requireIndices(op, op->results());
                      }});
  context.registerOp({.name = "weft.arena",
                      .operands = 1,
                      .results = 1,
                      .effect = Effect::Pinned,
                      .traits = kAllocates | kMayFail,
                      .format = "% {}",
                      .infer = inferArena,
                      .verify = verifyArena});
}

}  // namespace weft
