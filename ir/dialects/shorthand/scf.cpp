// Control flow that is short for `scf.for`, `scf.if`, `scf.parallel`, `linalg.tiled_loop` and `weft.check`.
#include "ir/dialects/arith.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"

namespace weft {
namespace {

constexpr const char* kBounds[] = {"staticLowerBound", "staticUpperBound", "staticStep"};

constexpr int kMostCases = 4096;

Type boolType(const Op* op) { return Type::of(op->context(), DType::Bool); }

void parseWhile(OpParser& parser, OpState& state) {
  OpParser::Arguments arguments;
  if (parser.isNext("(")) parser.bindings(state, arguments, false);
  parser.expect(":");
  const Type type = parser.type();
  if (type.kind() != TypeKind::Function || type.inputs() != typesOf(state.operands))
    fail("'scf.while' needs the type ({}) -> results", join(typesOf(state.operands)));
  state.resultTypes = type.results();
  parser.region(state, arguments);
  parser.expect("do");
  parser.region(state);
  if (parser.accept("attributes")) parser.attributes(state);
}

void printWhile(OpPrinter& printer, Op* op) {
  if (op->numOperands() > 0) (printer << " ").bindings(op->body().arguments(), op->operands(), false);
  printer << " : " << Type::function(op->context(), typesOf(op->operands()), typesOf(op->results())) << " ";
  printer.region(op->body());
  (printer << " do ").region(op->body(1), true);
  printer.attributes(op, {}, " attributes ");
}

void verifyWhile(Op* op) {
  requireRegion(op, op->body(), typesOf(op->operands()), Types{boolType(op)} + typesOf(op->results()));
  requireRegion(op, op->body(1), typesOf(op->results()), typesOf(op->operands()));
  require(op->body().back()->is("scf.condition") && op->body(1).back()->is("scf.yield"), op,
          "needs its regions to end with 'scf.condition' and 'scf.yield'");
}

// The test runs once in front of the loop, and again at the end of each trip.
Values lowerWhile(Builder& builder, Op* op) {
  const Loop loop = buildFor(builder, {0, INT64_MAX}, "trip", builder.cloneBody(op->body(), op->operands()),
                             [&](const Values&, const Values& carried) {
                               builder.create("weft.exit_unless", {carried[0].named("goes_on")});
                               const Values values = subrange(carried, 1);
                               for (Value value : values) value.namedAfter(op->body(1).argument(value.position() - 2));
                               return builder.cloneBody(op->body(), builder.cloneBody(op->body(1), values));
                             });
  return subrange(loop.op()->results(), 1);
}

void parseCondition(OpParser& parser, OpState& state) {
  state.operands = parser.operands("(", ")");
  parser.attributes(state);
  parser.typedOperands(state);
}

void printCondition(OpPrinter& printer, Op* op) {
  printer << "(" << op->operand(0) << ")";
  printer.attributes(op);
  if (op->numOperands() > 1) (printer << " ").typedOperands(op->operands(1));
}

// The default is the first region.
void parseSwitch(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  parser.attributes(state);
  if (parser.accept("->")) state.resultTypes = parser.types();
  Ints cases;
  while (parser.accept("case")) {
    if (count(cases) == kMostCases) fail("'scf.index_switch' has at most {} cases", kMostCases);
    cases.push_back(parser.integer());
    parser.region(state);
  }
  parser.expect("default");
  parser.region(state);
  std::rotate(state.regions.begin(), state.regions.end() - 1, state.regions.end());
  for (Region* region : state.regions) {
    if (region->empty()) Builder(parser.context(), *region, state.location).create("scf.yield");
  }
  state.setAttr("cases", Attr::intArray(Type::of(parser.context(), DType::I64), cases));
}

void printSwitch(OpPrinter& printer, Op* op) {
  printer << " " << op->operand(0);
  printer.attributes(op, {"cases"});
  if (op->numResults() > 0) printer << " -> " << typesOf(op->results());
  for (int at = 1; at < count(op->regions()); ++at)
    (printer << str(" case {} ", op->intsAttr("cases")[at - 1])).region(op->body(at), true);
  (printer << " default ").region(op->body());
}

void verifySwitch(Op* op) {
  requireIndices(op, op->operands());
  require(op->intsAttr("cases").size() + 1 == op->regions().size(), op, "needs a region for each case, and a default");
  for (const Region* region : op->regions()) requireRegion(op, *region, {}, typesOf(op->results()));
}

// Halves the cases at each step, so that the nesting stays shallow however many there are.
Values buildCases(Builder& builder, const Op* op, const Ints& regions) {
  if (regions.empty()) return builder.cloneBody(op->body(), Values());
  const int half = count(regions) / 2;
  Value holds = builder.constant(boolType(op), 0);
  for (const int64_t region : subrange(regions, half))
    holds = builder.make(
        "arith.ori", {compare(builder, "eq", op->operand(0), builder.index(op->intsAttr("cases")[region - 1])), holds});
  const auto then = [&] {
    return count(regions) - half == 1 ? builder.cloneBody(op->body(static_cast<int>(regions[half])), Values())
                                      : buildCases(builder, op, subrange(regions, half));
  };
  return buildIf(builder, holds, then, [&] { return buildCases(builder, op, subrange(regions, 0, half)); })->results();
}

Ints parseBounds(OpParser& parser, OpState& state) {
  Ints numbers;
  parser.list("(", ")", [&] {
    const bool isValue = parser.peek() == '%';
    if (isValue) state.operands.push_back(parser.operand());
    numbers.push_back(isValue ? dynamic : parser.integer());
  });
  return numbers;
}

void parseForall(OpParser& parser, OpState& state) {
  OpParser::Arguments arguments;
  parser.list("(", ")", [&] { arguments.push_back(parser.argument(Type::index(parser.context()))); });
  std::array bounds = {Ints(arguments.size(), 0), Ints(), Ints(arguments.size(), 1)};
  if (parser.accept("in")) {
    bounds[1] = parseBounds(parser, state);
  } else {
    for (int at = 0; at < 3; ++at) {
      parser.expect(std::array{"=", "to", "step"}[at]);
      bounds[at] = parseBounds(parser, state);
    }
  }
  for (int at = 0; at < 3; ++at)
    state.setAttr(kBounds[at], Attr::intArray(Type::of(parser.context(), DType::I64), bounds[at]));
  if (parser.accept("shared_outs")) {
    parser.bindings(state, arguments, false);
    parser.expect("->");
    state.resultTypes = parser.resultTypes();
  }
  Region* body = parser.region(state, arguments);
  if (body->empty() || !body->back()->has(kTerminator))
    Builder(parser.context(), *body, state.location)
        .create(state.def->terminator, {}, {}, {}, {Region::create(parser.context())});
  parser.attributes(state);
}

void printForall(OpPrinter& printer, Op* op) {
  const int rank = count(op->intsAttr(kBounds[0]));
  printer << " (" << subrange(op->body().arguments(), 0, rank) << ")";
  int next = 0;
  for (int at = 0; at < 3; ++at) {
    const Strings bounds = mapped(op->intsAttr(kBounds[at]), [&](int64_t bound) {
      return bound == dynamic ? str("%{}", printer.nameOf(op->operand(next++))) : std::to_string(bound);
    });
    printer << str(" {} ({})", std::array{"=", "to", "step"}[at], join(bounds));
  }
  if (op->numResults() > 0) {
    (printer << " shared_outs").bindings(subrange(op->body().arguments(), rank), op->operands(next), false);
    printer << " -> (" << typesOf(op->results()) << ")";
  }
  (printer << " ").region(op->body());
  printer.attributes(op, {kBounds[0], kBounds[1], kBounds[2]});
}

Ints forallSegments(Op* op) {
  return mapped(kBounds, [&](const char* list) -> int64_t { return std::ranges::count(op->intsAttr(list), dynamic); }) +
         Ints{op->numResults()};
}

void verifyForall(Op* op) {
  const int rank = count(op->intsAttr(kBounds[0]));
  requireLoopRank(op, rank);
  for (const char* list : kBounds)
    require(count(op->intsAttr(list)) == rank, op, "needs bounds and a step for each of its {}",
            counted(rank, "variable"));
  for (const int64_t step : op->intsAttr(kBounds[2]))
    require(step > 0 || step == dynamic, op, "needs a positive step, not {}", step);
  const Ints segments = forallSegments(op);
  const Type index = Type::index(op->context());
  const Types results = typesOf(op->results());
  for (Type result : results) require(result.isTensor(), op, "shares tensors, not {}", result);
  requireTypes(op, "its operands", typesOf(op->operands()),
               Types(segments[0] + segments[1] + segments[2], index) + results);
  requireRegion(op, op->body(), Types(rank, index) + results, {});
  for (const Op* insert : op->body().back()->body()) {
    require(insert->is("tensor.parallel_insert_slice") && contains(op->body().arguments(), insert->operand(1)), insert,
            "cannot stand here: only a tensor.parallel_insert_slice into one of the shared_outs can");
  }
}

Values lowerForall(Builder& builder, Op* op) {
  int next = 0;
  const auto bounds = mapped(kBounds, [&](const char* list) { return mixedIndices(op, list, next); });
  const Ranges ranges = mapped(iota(count(bounds[0])), [&](int64_t dim) {
    return Range{bounds[0][dim], bounds[1][dim], bounds[2][dim]};
  });
  const auto body = [&](const Values& variables, Values outs) {
    Mapping values;
    values.map(op->body().arguments(), variables + outs);
    for (Value argument : op->body().arguments()) values(argument).namedAfter(argument);
    builder.cloneBody(op->body(), values);
    for (const Op* insert : op->body().back()->body()) {
      Value& whole = outs[insert->operand(1).position() - count(ranges)];
      Values operands = values(insert->operands());
      operands[1] = whole;
      whole = builder.create("tensor.insert_slice", operands, {whole.type()}, insert->attrs().entries())->result();
    }
    return outs;
  };
  const Loop loop = op->numResults() == 0 ? buildParallel(builder, ranges, {}, {}, body)
                                          : buildTiledLoop(builder, ranges, op->operands(next),
                                                           std::vector(ranges.size(), true), {}, body);
  return loop.op()->results();
}

}  // namespace

void addScfShorthand(Context& context) {
  context.registerOp({.name = "scf.while",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .effect = Effect::Pinned,
                      .verify = verifyWhile,
                      .regions = 2,
                      .terminator = "scf.condition scf.yield",
                      .parse = parseWhile,
                      .print = printWhile,
                      .lower = lowerWhile});
  context.registerOp({.name = "scf.condition",
                      .operands = atLeast(1),
                      .traits = kTerminator,
                      .parse = parseCondition,
                      .print = printCondition});
  context.registerOp({.name = "scf.index_switch",
                      .operands = 1,
                      .results = atLeast(0),
                      .verify = verifySwitch,
                      .regions = {1, kMostCases + 1},
                      .terminator = "scf.yield",
                      .parse = parseSwitch,
                      .print = printSwitch,
                      .lower = [](Builder& builder, Op* op) {
                        return buildCases(builder, op, subrange(iota(count(op->regions())), 1));
                      }});
  context.registerOp({.name = "scf.forall",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .verify = verifyForall,
                      .regions = 1,
                      .terminator = "scf.forall.in_parallel",
                      .parse = parseForall,
                      .print = printForall,
                      .segments = forallSegments,
                      .lower = lowerForall});
  context.registerOp({.name = "scf.forall.in_parallel",
                      .traits = kTerminator,
                      .regions = 1,
                      .parse = [](OpParser& parser, OpState& state) { parser.region(state); },
                      .print = [](OpPrinter& printer, Op* op) { (printer << " ").region(op->body()); }});
  context.registerOp({.name = "cf.assert",
                      .operands = 1,
                      .effect = Effect::Writes,
                      .format = "% , $msg {}",
                      .verify =
                          [](Op* op) {
                            op->attr("msg", AttrKind::String);
                            requireType(op, "its condition", op->operand(0).type(), boolType(op));
                          },
                      .lower =
                          [](Builder& builder, Op* op) {
                            buildCheck(builder, op->operand(0), op->attr("msg").text(), {});
                            return Values();
                          }});
}

}  // namespace weft
