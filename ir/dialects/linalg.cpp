// The syntax and verifier of the structured ops, and the table of the named ones.
#include "ir/dialects/array.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/named_ops.h"
#include "ir/limits.h"

namespace weft {
namespace {

constexpr NamedOp kNamedOps[] = {
    {"linalg.fill", 1},
    {"linalg.copy", 1},
    {"linalg.dot", 2, "k", "k,k,"},
    {"linalg.matvec", 2, "mk", "mk,k,m"},
    {"linalg.matmul", 2, "mnk", "mk,kn,mn"},
    {"linalg.batch_matmul", 2, "bmnk", "bmk,bkn,bmn"},
    {"weft.dot", 2, "k", "k,k,"},
    {"weft.matvec", 2, "mk", "mk,k,m"},
    {"weft.matmul", 2, "mnk", "mk,kn,mn"},
};

int parseOperandGroup(OpParser& parser, OpState& state, std::string_view keyword) {
  if (!parser.accept(keyword)) return 0;
  parser.expect("(");
  const int added = parser.typedOperands(state);
  parser.expect(")");
  return added;
}

void printOperands(OpPrinter& printer, const Structured& op) {
  for (const auto& [keyword, group] : {std::pair(" ins(", op.inputs()), {" outs(", op.outputs()}}) {
    if (group.empty()) continue;
    printer << keyword;
    printer.typedOperands(group);
    printer << ")";
  }
}

void printResults(OpPrinter& printer, const Op* op) {
  if (op->numResults() == 1) printer << " -> " << op->type();
  if (op->numResults() > 1) printer << " -> (" << typesOf(op->results()) << ")";
}

void parseGeneric(OpParser& parser, OpState& state) {
  parser.attributes(state);
  const Attrs iterators = mapped(state.attr("iterator_types").items(), [&](Attr kind) {
    return kind.is(AttrKind::String) ? Attr::foreign(parser.context(), str("#linalg.iterator_type<{}>", kind.text()))
                                     : kind;
  });
  if (!iterators.empty()) state.setAttr("iterator_types", Attr::array(parser.context(), iterators));
  parseOperandGroup(parser, state, "ins");
  const int numOutputs = parseOperandGroup(parser, state, "outs");
  if (parser.accept("attrs")) {
    parser.expect("=");
    parser.attributes(state);
  }
  const Op* last = parser.region(state)->back();
  if (last && last->is("linalg.yield")) {
    require(last->numOperands() == numOutputs, last, "has {}, but the op has {}", counted(last->numOperands(), "value"),
            counted(numOutputs, "output"));
  }
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
}

void printGeneric(OpPrinter& printer, Op* op) {
  const Structured generic(op);
  const Strings kinds = mapped(generic.isParallel(),
                               [](bool parallel) { return std::string(parallel ? "\"parallel\"" : "\"reduction\""); });
  printer << " {indexing_maps = " << op->attr("indexing_maps").str() << ",";
  printer.continueLine();
  printer << "iterator_types = [" << join(kinds) << "]}";
  printOperands(printer, generic);
  printer.attributes(op, {"indexing_maps", "iterator_types"}, " attrs = ");
  printer << " ";
  printer.region(op->body(), true);
  printResults(printer, op);
}

void parseNamed(OpParser& parser, OpState& state) {
  const NamedOp& named = *findNamedOp(state.def->name);
  if (parser.accept("indexing_maps")) {
    parser.expect("=");
    state.setAttr("indexing_maps", parser.attribute());
  }
  parser.attributes(state);
  const int numInputs = parseOperandGroup(parser, state, "ins");
  if (numInputs != named.numInputs || parseOperandGroup(parser, state, "outs") != 1) {
    fail("'{}' needs ins with {} and outs with one", named.name, counted(named.numInputs, "operand"));
  }
  parser.attributes(state);
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
  for (Type element : elementTypes(state.operands)) {
    if (!element.isScalar()) fail("'{}' cannot work on {}", named.name, element);
  }
  Builder builder(parser.context(), *Region::create(parser.context()), state.location);
  state.regions = {NamedOp::buildBody(builder, state.operands)};
}

void printNamed(OpPrinter& printer, Op* op) {
  const Structured named(op);
  if (named.maps() != findNamedOp(op->name())->describe(named.output().type().rank()).maps) {
    printer << " indexing_maps = " << op->attr("indexing_maps").str();
  }
  printer.attributes(op, {"indexing_maps"});
  printOperands(printer, named);
  printResults(printer, op);
}

void verifyDescription(Op* op) {
  if (op->is("linalg.generic") || op->attr("indexing_maps")) {
    const Attrs& maps = op->attr("indexing_maps", AttrKind::Array).items();
    require(count(maps) == op->numOperands() && allOf(maps, [](Attr map) { return map.is(AttrKind::Map); }), op,
            "needs an indexing map for each of its {}", counted(op->numOperands(), "operand"));
  }
  if (!op->is("linalg.generic")) {
    require(!op->attr("cast") || op->attr("cast").text().ends_with("<cast_signed>"), op,
            "with cast_unsigned is not supported; use linalg.generic");
    require(op->body().back()->numOperands() == 1, op, "needs one output");
    return;
  }
  const Strings kinds = op->attr("iterator_types", AttrKind::Array).texts();
  require(count(kinds) <= limits::kRank + 1, op, "has more than {} loops", limits::kRank + 1);
  for (const std::string& kind : kinds) {
    require(kind == kParallelIterator || kind == kReductionIterator, op,
            "has an iterator that is neither parallel nor reduction");
  }
}

void verifyExtents(const Structured& structured) {
  const Op* op = structured.op();
  const Shape extents = structured.staticExtents();
  // A `?` counts as one trip.
  const Ints last = mapped(extents, [](int64_t trips) { return trips == dynamic ? 0 : trips - 1; });
  for (const Use& use : op->uses()) {
    const Type type = use.value().type();
    for (int axis = 0; axis < type.rank(); ++axis) {
      const AffineExpr& index = structured.maps()[use.position()].results[axis];
      const int64_t extent = type.shape()[axis];
      if (const int loop = index.asDim(); loop >= 0) {
        require(compatible(extent, extents[loop]), op,
                "has operands that disagree: axis {} of {} has the extent {}, but {} makes it {}", axis, type, extent,
                op->operand(structured.extentSource(loop).first).type(), extents[loop]);
      } else if (extent != dynamic && !contains(extents, 0)) {
        for (const Ints& corner : {Ints(extents.size(), 0), last}) {
          const int64_t reached = index.evaluate(corner.data(), nullptr);
          require(reached >= 0 && reached < extent, op, "is out of bounds: it reaches index {} on axis {} of {}",
                  reached, axis, type);
        }
      }
    }
  }
}

void verifyStructured(Op* op) {
  require(!op->body().empty(), op, "needs its region to end with 'linalg.yield'");
  const int numOutputs = op->body().back()->numOperands();
  require(numOutputs >= 1 && numOutputs <= op->numOperands(), op,
          "needs an output for each yielded value, and at least one");
  verifyDescription(op);
  const Structured structured(op);
  const bool isOnTensors = structured.output().type().isTensor();
  for (const Use& use : op->uses()) {
    const Type type = use.value().type();
    const AffineMap& map = structured.maps()[use.position()];
    const bool mayBeScalar = use.position() < structured.numInputs() && type.isScalar();
    require(mayBeScalar || (isOnTensors ? type.isTensor() : type.isMemRef()), op,
            "needs operands that are all tensors or all memrefs, but has {} and {}", type, structured.output().type());
    require(map.numDims == structured.numLoops() && map.numSymbols == 0, op, "has {}, which {} does not take",
            counted(structured.numLoops(), "loop"), map.str());
    require(map.numResults() == type.rank(), op, "needs operand {} to have rank {}, but it is {}", use.position(),
            map.numResults(), type);
  }
  requireTypes(op, "its results", typesOf(op->results()), tensorTypes(structured.outputs()));
  requireRegion(op, op->body(), elementTypes(op->operands()), elementTypes(structured.outputs()));
  for (int loop = 0; loop < structured.numLoops(); ++loop)
    require(structured.extentSource(loop).first >= 0, op, "has no operand whose axis gives the extent of loop {}",
            loop);
  checkValues([&] { verifyExtents(structured); });
}

void verifyIndex(Op* op) {
  Op* owner = op->parentOp();
  require(owner && owner->has(kStructured) && !owner->def().iterate, op,
          "must stand directly in the body of linalg.generic");
  const int loops = count(owner->attr("iterator_types").items());
  require(op->intAttr("dim") >= 0 && op->intAttr("dim") < loops, op, "asks for loop {}, but there are {}",
          op->intAttr("dim"), loops);
  requireIndices(op, op->results());
}

Ints structuredSegments(Op* op) { return {Structured(op).numInputs(), Structured(op).numOutputs()}; }

}  // namespace

const NamedOp* findNamedOp(std::string_view name) { return findNamed(kNamedOps, name); }

std::string_view namedContraction(const AffineMaps& maps) {
  const auto* found = std::ranges::find_if(
      kNamedOps, [&](const NamedOp& op) { return !op.loops.empty() && op.describe(0).maps == maps; });
  return found == std::end(kNamedOps) ? "" : found->name;
}

Iteration NamedOp::describe(int outputRank) const {
  if (loops.empty()) {
    const AffineMap identity = AffineMap::identity(outputRank);
    return {{name == "linalg.fill" ? AffineMap{outputRank} : identity, identity}, std::vector(outputRank, true)};
  }
  std::vector<Ints> dims(1);
  for (char letter : axes) {
    if (letter == ',')
      dims.emplace_back();
    else
      dims.back().push_back(indexOf(loops, letter));
  }
  return {mapped(dims, [&](const Ints& picked) { return AffineMap::projection(count(loops), picked); }),
          mapped(loops, [&](char letter) { return contains(dims.back(), indexOf(loops, letter)); })};
}

// As MLIR's named ops convert: a true i1 is -1, and a number becomes its lowest bit.
Value NamedOp::castSigned(Builder& builder, Value element, Type to) {
  const Type from = element.type();
  if (from == to || (!from.isBool() && !to.isBool()))
    return convertNumber(builder, toSignless(builder, element), from, to);
  const Type wide = builder.type(DType::I64);
  if (from.isBool()) return convertNumber(builder, builder.make("arith.extsi", {element}, wide), wide, to);
  return builder.make("arith.trunci", {castSigned(builder, element, wide)}, to);
}

Region* NamedOp::buildBody(Builder& builder, const Values& operands) {
  return builder.region(elementTypes(operands), "linalg.yield", [&](const Values& elements) -> Values {
    const Type type = elements.back().type();
    if (elements.size() == 2 && elements[0].type() == type) return {elements[0]};
    const Values terms = mapped(elements, [&](Value element) { return castSigned(builder, element, type); });
    Value result = terms[0];
    if (terms.size() == 3) {
      const auto [multiply, add] = type.isFloat()  ? std::pair("arith.mulf", "arith.addf")
                                   : type.isBool() ? std::pair("arith.andi", "arith.ori")
                                                   : std::pair("arith.muli", "arith.addi");
      result = builder.make(add, {terms[2], builder.make(multiply, {terms[0], terms[1]})});
    }
    return {builder.make("builtin.unrealized_conversion_cast", {result}, type)};
  });
}

Types elementTypes(const Values& operands) {
  return mapped(operands, [](Value operand) { return operand.type().element(); });
}

Types tensorTypes(const Values& outputs) {
  Types types = typesOf(outputs);
  std::erase_if(types, [](Type type) { return !type.isTensor(); });
  return types;
}

void addStructuredOps(Context& context) {
  OpDef def{.name = "linalg.generic",
            .operands = atLeast(1),
            .results = atLeast(0),
            .traits = kStructured,
            .verify = verifyStructured,
            .regions = 1,
            .terminator = "linalg.yield",
            .parse = parseGeneric,
            .print = printGeneric,
            .segments = structuredSegments};
  context.registerOp(def);
  for (const NamedOp& named : kNamedOps) {
    def.name = named.name;
    def.operands = named.numInputs + 1;
    def.parse = parseNamed;
    def.print = printNamed;
    def.iterate = [](const Op* op) {
      return findNamedOp(op->name())->describe(op->operand(op->numOperands() - 1).type().rank());
    };
    context.registerOp(def);
  }
  context.registerOp(terminatorOp("linalg.yield"));
  context.registerOp({.name = "linalg.index",
                      .results = 1,
                      .effect = Effect::Pinned,
                      .format = "$dim {} : r",
                      .infer = inferIndex,
                      .verify = verifyIndex});
}

}  // namespace weft
