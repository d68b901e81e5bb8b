// The syntax of `linalg.generic`, and the verifier of all structured ops.
#include "ir/dialects/dialects.h"
#include "ir/dialects/named_ops.h"
#include "ir/limits.h"

namespace weft {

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

namespace {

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

void verifyDescription(Op* op) {
  if (op->is("linalg.generic") || op->attr("indexing_maps")) {
    const Attrs& maps = op->attr("indexing_maps", AttrKind::Array).items();
    require(count(maps) == op->numOperands() && allOf(maps, [](Attr map) { return map.is(AttrKind::Map); }), op,
            "needs an indexing map for each of its {}", counted(op->numOperands(), "operand"));
  }
  if (!op->is("linalg.generic")) return;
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

}  // namespace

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

namespace {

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

Types elementTypes(const Values& operands) {
  return mapped(operands, [](Value operand) { return operand.type().element(); });
}

Types tensorTypes(const Values& outputs) {
  Types types = typesOf(outputs);
  std::erase_if(types, [](Type type) { return !type.isTensor(); });
  return types;
}

OpDef structuredOp(std::string_view name) {
  return {.name = std::string(name),
          .operands = atLeast(1),
          .results = atLeast(0),
          .traits = kStructured,
          .verify = verifyStructured,
          .regions = 1,
          .terminator = "linalg.yield",
          .parse = parseGeneric,
          .print = printGeneric,
          .segments = structuredSegments};
}

void addStructuredOps(Context& context) {
  context.registerOp(structuredOp("linalg.generic"));
  context.registerOp(terminatorOp("linalg.yield"));
  context.registerOp({.name = "linalg.index",
                      .results = 1,
                      .effect = Effect::Pinned,
                      .format = "$dim {} : r",
                      .infer = inferIndex,
                      .verify = verifyIndex});
}

}  // namespace weft
