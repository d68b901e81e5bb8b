// `affine.if` and `affine.parallel`, which are short for their namesakes in `scf`.
#include "ir/dialects/arith.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"

namespace weft {
namespace {

struct Reduction {
  std::string_view name;
  std::string_view combiner;
};

// In the order of MLIR's AtomicRMWKind.
constexpr Reduction kReductions[] = {
    {"addf", "arith.addf"},         {"addi", "arith.addi"},       {"andi", "arith.andi"},  {"assign", ""},
    {"maximumf", "arith.maximumf"}, {"maxnumf", "arith.maxnumf"}, {"maxs", "arith.maxsi"}, {"maxu", "arith.maxui"},
    {"minimumf", "arith.minimumf"}, {"minnumf", "arith.minnumf"}, {"mins", "arith.minsi"}, {"minu", "arith.minui"},
    {"mulf", "arith.mulf"},         {"muli", "arith.muli"},       {"ori", "arith.ori"},    {"xori", "arith.xori"}};

struct Side {
  const char* map;
  const char* groups;
  /// What joins several bounds of one variable.
  std::string_view extreme;
};

constexpr Side kSides[] = {{"lowerBoundsMap", "lowerBoundsGroups", "max"},
                           {"upperBoundsMap", "upperBoundsGroups", "min"}};

// A set is kept as its text.
AffineMap constraintsOf(Context& context, Attr set) {
  if (!set.is(AttrKind::Foreign) || !set.text().starts_with("affine_set")) fail("'affine.if' needs an affine_set<>");
  try {
    return AttributeParser(context, SourceFile("<set>", set.text())).affineSet();
  } catch (const Error& error) {
    fail("in this set: {}", error.message());
  }
}

AffineMap constraintsOf(const Op* op) { return constraintsOf(op->context(), op->attr("condition")); }

void parseIf(OpParser& parser, OpState& state) {
  state.setAttr("condition", parser.attribute());
  parseMapOperands(parser, state, constraintsOf(parser.context(), state.attr("condition")));
  parseBranches(parser, state);
}

void printIf(OpPrinter& printer, Op* op) {
  printMapOperands(printer << " " << op->attr("condition").text(), constraintsOf(op), op, 0);
  printBranches(printer, op);
  printer.attributes(op, {"condition"});
}

void verifyIf(Op* op) {
  requireTypes(op, "its operands", typesOf(op->operands()),
               Types(constraintsOf(op).numInputs(), Type::index(op->context())));
  verifyBranches(op);
}

Values lowerIf(Builder& builder, Op* op) {
  Value holds = builder.constant(builder.type(DType::Bool), 1);
  for (const Index& slack : Index::apply(constraintsOf(op), toIndices(op->operands())))
    holds = builder.make("arith.andi", {compare(builder, "sge", slack.materialize(builder), builder.index(0)), holds});
  const auto copyOf = [&](const Region& region) {
    return region.empty() ? Values() : builder.cloneBody(region, Values());
  };
  return buildIf(
             builder, holds, [&] { return copyOf(op->body(0)); }, [&] { return copyOf(op->body(1)); })
      ->results();
}

// `(0, max(%i, 2))`
void parseSide(OpParser& parser, OpState& state, const Side& side) {
  InlineAffine values;
  std::vector<AffineExpr> bounds;
  std::vector<int32_t> groups;
  parser.list("(", ")", [&] {
    const auto one = [&] { bounds.push_back(values.parse(parser)); };
    const int before = count(bounds);
    parser.accept(side.extreme) ? parser.list("(", ")", one) : one();
    groups.push_back(count(bounds) - before);
  });
  append(state.operands, values.dims + values.symbols);
  state.setAttr(side.map, Attr::of(parser.context(), AffineMap{count(values.dims), count(values.symbols), bounds}));
  state.setAttr(side.groups,
                Attr::dense(Type::tensor({count(groups)}, Type::of(parser.context(), DType::I32)),
                            {reinterpret_cast<const char*>(groups.data()), groups.size() * sizeof(int32_t)}));
}

void parseParallel(OpParser& parser, OpState& state) {
  OpParser::Arguments variables;
  parser.list("(", ")", [&] { variables.push_back(parser.argument(Type::index(parser.context()))); });
  parser.expect("=");
  parseSide(parser, state, kSides[0]);
  parser.expect("to");
  parseSide(parser, state, kSides[1]);
  Ints steps;
  if (parser.accept("step")) parser.list("(", ")", [&] { steps.push_back(parser.integer()); });
  state.setAttr("steps", Attr::integers(parser.context(), steps.empty() ? Ints(variables.size(), 1) : steps));
  Ints kinds;
  if (parser.accept("reduce"))
    parser.list("(", ")", [&] { kinds.push_back(indexOf(namesOf(kReductions), parser.string())); });
  state.setAttr("reductions", Attr::integers(parser.context(), kinds));
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
  parser.region(state, variables);
  parser.attributes(state);
}

int firstOperandOf(const Op* op, const Side& side) {
  return &side == kSides ? 0 : op->attr(kSides[0].map).map().numInputs();
}

// For each variable, the positions of its bounds among the results of the side's map.
std::vector<Ints> groupsOf(const Op* op, const Side& side) {
  int64_t next = 0;
  return mapped(op->body().arguments(), [&](Value variable) {
    return mapped(iota(op->attr(side.groups).element(variable.position()).asInt()), [&](int64_t) { return next++; });
  });
}

void printParallel(OpPrinter& printer, Op* op) {
  printer << " (" << op->body().arguments() << ")";
  for (const Side& side : kSides) {
    const AffineMap& map = op->attr(side.map).map();
    const Strings bounds = mapped(groupsOf(op, side), [&](const Ints& group) {
      const std::string text = join(mapped(group, [&](int64_t at) {
        return InlineAffine::text(printer, map.results[at], map, op, firstOperandOf(op, side));
      }));
      return group.size() == 1 ? text : str("{}({})", side.extreme, text);
    });
    printer << (&side == kSides ? " = (" : " to (") << join(bounds) << ")";
  }
  printer << " step (" << join(op->intsAttr("steps")) << ")";
  const Strings kinds =
      mapped(op->intsAttr("reductions"), [](int64_t kind) { return str("\"{}\"", kReductions[kind].name); });
  if (!kinds.empty()) printer << " reduce (" << join(kinds) << ") -> (" << typesOf(op->results()) << ")";
  (printer << " ").region(op->body());
  printer.attributes(op, {kSides[0].map, kSides[0].groups, kSides[1].map, kSides[1].groups, "steps", "reductions"});
}

void verifyParallel(Op* op) {
  const int rank = count(op->intsAttr("steps"));
  const Type index = Type::index(op->context());
  requireLoopRank(op, rank);
  requireRegion(op, op->body(), Types(rank, index), typesOf(op->results()));
  for (const int64_t step : op->intsAttr("steps")) require(step > 0, op, "needs a positive step, not {}", step);
  int numInputs = 0;
  for (const Side& side : kSides) {
    const AffineMap& map = op->attr(side.map, AttrKind::Map).map();
    const Attr groups = op->attr(side.groups, AttrKind::Dense);
    require(groups.type().numElements() == rank && groups.type().dtype() == DType::I32, op,
            "needs bounds for each of its {}", counted(rank, "variable"));
    const Ints sizes = mapped(iota(rank), [&](int64_t at) { return groups.element(at).asInt(); });
    require(std::ranges::min(sizes) > 0 && std::reduce(sizes.begin(), sizes.end()) == map.numResults(), op,
            "needs '{}' to count the results of its map", side.groups);
    numInputs += map.numInputs();
  }
  requireTypes(op, "its operands", typesOf(op->operands()), Types(numInputs, index));
  require(count(op->intsAttr("reductions")) == op->numResults(), op, "needs a reduction for each result");
  for (Value result : op->results()) {
    const int64_t kind = op->intsAttr("reductions")[result.position()];
    const std::string_view combiner = kind >= 0 && kind < count(kReductions) ? kReductions[kind].combiner : "";
    require(!combiner.empty() && result.type().isScalar() && combiner.ends_with('f') == result.type().isFloat(), op,
            "has no such reduction for {}", result.type());
  }
}

Values lowerParallel(Builder& builder, Op* op) {
  const auto boundsOf = [&](const Side& side) {
    const AffineMap& map = op->attr(side.map).map();
    const Indices all = Index::apply(map, toIndices(op->operands(firstOperandOf(op, side), map.numInputs())));
    return mapped(groupsOf(op, side), [&](const Ints& group) {
      return (&side == kSides ? maxOf : minOf)(builder, mapped(group, [&](int64_t at) { return all[at]; }), {});
    });
  };
  const Indices lowers = boundsOf(kSides[0]);
  const Indices uppers = boundsOf(kSides[1]);
  const Ranges ranges = mapped(iota(count(lowers)), [&](int64_t dim) {
    return Range{lowers[dim], uppers[dim], op->intsAttr("steps")[dim]};
  });
  Values inits;
  std::vector<Region*> reducers;
  for (Value result : op->results()) {
    const Combiner& combiner = *findCombiner(kReductions[op->intsAttr("reductions")[result.position()]].combiner);
    inits.push_back(combiner.neutralValue(builder, result.type()));
    reducers.push_back(buildReducer(builder, combiner, result.type()));
  }
  const auto body = [&](const Values& variables, const Values&) {
    for (Value variable : variables) variable.namedAfter(op->body().argument(variable.position()));
    return builder.cloneBody(op->body(), variables);
  };
  return buildParallel(builder, ranges, inits, reducers, body).op()->results();
}

}  // namespace

void addAffineShorthand(Context& context) {
  context.registerOp({.name = "affine.if",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .verify = verifyIf,
                      .regions = 2,
                      .terminator = "affine.yield",
                      .parse = parseIf,
                      .print = printIf,
                      .lower = lowerIf});
  context.registerOp({.name = "affine.parallel",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .verify = verifyParallel,
                      .regions = 1,
                      .terminator = "affine.yield",
                      .parse = parseParallel,
                      .print = printParallel,
                      .lower = lowerParallel});
}

}  // namespace weft
