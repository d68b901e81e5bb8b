// Ops that pass between tensors and memrefs, each as a copy, and two more that may take either.
#include "ir/dialects/array/nd.h"
#include "ir/dialects/copies.h"
#include "ir/dialects/dialects.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/named_ops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/weft.h"

namespace weft {
namespace {

constexpr std::string_view kPromises[] = {"restrict", "writable", "read_only"};

// What an op gives that leaves `tensor` in its destination.
Values deliver(Builder& builder, Value tensor, Value destination) {
  if (destination.type().isTensor()) return {castTo(builder, tensor, destination.type())};
  copyInto(builder, tensor, destination);
  return {};
}

constexpr std::string_view kMaterialize = "bufferization.materialize_in_destination";

// The memory that a tensor stands for: that of a writable `to_tensor`, through updates and views. Null if it has none.
Value writableMemoryOf(Builder& builder, Value tensor) {
  std::vector<const Op*> views;
  while (!tensor.definedBy("bufferization.to_tensor")) {
    const Op* op = tensor.definingOp();
    const Use* destination = destinationOf(tensor);
    const bool isDelivery = op && (op->is(kMaterialize) || op->is("linalg.softmax"));
    if (!destination && !isDelivery && !(op && op->has(kView))) return {};
    if (!destination && !isDelivery && !op->has(kCast)) views.push_back(op);
    tensor = destination ? destination->value() : op->operand(isDelivery ? 1 : 0);
    if (!tensor.type().isTensor()) return {};
  }
  if (!tensor.definingOp()->attr("writable")) return {};
  Value memory = tensor.definingOp()->operand(0);
  for (auto view = views.rbegin(); view != views.rend(); ++view) {
    memory = (*view)->has(kSlices) ? extractSlice(builder, memory, Slice::of(*view), keptAxes(*view))
             : expands(*view)      ? expandShape(builder, memory, groupsOf(*view), expandedExtents(*view))
                                   : collapseShape(builder, memory, groupsOf(*view));
  }
  return memory;
}

// `lower-shorthand` goes backwards, so the ops that made the destination are still there.
Values lowerMaterialize(Builder& builder, Op* op) {
  const Value source = asTensor(builder, op->operand(0));
  const Value memory = op->operand(1).type().isTensor() ? writableMemoryOf(builder, op->operand(1)) : Value();
  if (memory) copyInto(builder, source, memory);
  return deliver(builder, source, op->operand(1));
}

void requireLike(const Op* op, Type left, Type right) {
  require(
      left.isArray() && right.isArray() && left.element() == right.element() && compatible(left.shape(), right.shape()),
      op, "needs arrays with the same extents and elements, not {} and {}", left, right);
}

void verifyDelivery(Op* op) {
  requireLike(op, op->operand(0).type(), op->operand(1).type());
  requireTypes(op, "its results", typesOf(op->results()), tensorTypes({op->operand(1)}));
}

void parsePromises(OpParser& parser, OpState& state) {
  for (std::string_view promise : kPromises) {
    if (parser.accept(promise)) state.setAttr(promise, Attr::unit(parser.context()));
  }
}

void printPromises(OpPrinter& printer, const Op* op) {
  for (std::string_view promise : kPromises) {
    if (op->attr(promise)) printer << " " << promise;
  }
}

void parseConversion(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  parsePromises(parser, state);
  parser.attributes(state);
  parser.expect(":");
  parser.operandTypes(state);
  parser.expect("to");
  state.resultTypes = {parser.type()};
}

void printConversion(OpPrinter& printer, Op* op) {
  printPromises(printer << " " << op->operand(0), op);
  printer.attributes(op, {kPromises[0], kPromises[1], kPromises[2]});
  printer << " : " << op->operand(0).type() << " to " << op->type();
}

void verifyConversion(Op* op) {
  requireLike(op, op->operand(0).type(), op->type());
  const bool givesTensor = op->name().ends_with("tensor");
  require(op->type().isTensor() == givesTensor && op->operand(0).type().isTensor() != givesTensor, op,
          "cannot turn {} into {}", op->operand(0).type(), op->type());
  if (givesTensor) return;
  const Layout rowMajor = Type::memref(op->type().shape(), op->type().element()).layout();
  require(compatible(op->type().layout().strides, rowMajor.strides) && compatible(op->type().layout().offset, 0), op,
          "gives row-major memory, which {} is not", op->type());
}

Values lowerConversion(Builder& builder, Op* op) {
  const Value source = op->operand(0);
  if (op->type().isTensor()) return {castTo(builder, asTensor(builder, source), op->type())};
  return {castTo(builder, asMemRef(builder, source), op->type())};
}

void parseMaterialize(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  parser.expect("in");
  parsePromises(parser, state);
  state.operands.push_back(parser.operand());
  parser.attributes(state);
  parser.expect(":");
  parser.expect("(");
  parser.operandTypes(state);
  parser.expect(")");
  parser.expect("->");
  state.resultTypes = parser.resultTypes();
}

void printMaterialize(OpPrinter& printer, Op* op) {
  printPromises(printer << " " << op->operand(0) << " in", op);
  printer << " " << op->operand(1);
  printer.attributes(op, {kPromises[0], kPromises[1], kPromises[2]});
  printer << " : " << Type::function(op->context(), typesOf(op->operands()), typesOf(op->results()));
}

// The sizes or a tensor to copy, and then perhaps a hint that only sparse tensors need.
void parseAllocation(OpParser& parser, OpState& state) {
  state.operands = parser.operands("(", ")");
  if (parser.accept("copy")) append(state.operands, parser.operands("(", ")"));
  if (parser.accept("size_hint")) {
    parser.expect("=");
    state.operands.push_back(parser.operand());
  }
  parser.attributes(state);
  parser.expect(":");
  state.resultTypes = {parser.type()};
}

Ints allocationSegments(Op* op) {
  const bool copies = op->numOperands() > 0 && op->operand(0).type().isTensor();
  const int used = copies ? 1 : op->type().numDynamic();
  return {copies ? 0 : used, copies ? 1 : 0, op->numOperands() - used};
}

void printAllocation(OpPrinter& printer, Op* op) {
  const Ints segments = allocationSegments(op);
  printer << "(" << op->operands(0, static_cast<int>(segments[0])) << ")";
  if (segments[1] > 0) printer << " copy(" << op->operand(0) << ")";
  if (segments[2] > 0) printer << " size_hint=" << op->operands().back();
  printer.attributes(op);
  printer << " : " << op->type();
}

void verifyAllocation(Op* op) {
  const Ints segments = allocationSegments(op);
  require(op->type().isTensor() && (segments[2] == 0 || segments[2] == 1), op,
          "needs a size for each '?' of a tensor, or one to copy");
  requireIndices(op, op->operands(static_cast<int>(segments[1])));
  if (segments[1] > 0) requireType(op, "what it copies", op->operand(0).type(), op->type());
}

Values lowerAllocation(Builder& builder, Op* op) {
  if (allocationSegments(op)[1] > 0) return {op->operand(0)};
  return builder.create("tensor.empty", op->operands(0, op->type().numDynamic()), {op->type()})->results();
}

void parseSoftmax(OpParser& parser, OpState& state) {
  parser.attributes(state);
  parser.expect("dimension");
  parser.list("(", ")", [&] { state.setAttr("dimension", Attr::integer(parser.context(), parser.integer())); });
  for (std::string_view keyword : {"ins", "outs"}) parseOperandGroup(parser, state, keyword);
  if (parser.accept("->")) state.resultTypes = parser.resultTypes();
}

void printSoftmax(OpPrinter& printer, Op* op) {
  printer.attributes(op, {"dimension"});
  (printer << str(" dimension({}) ins(", op->intAttr("dimension"))).typedOperands({op->operand(0)});
  (printer << ") outs(").typedOperands({op->operand(1)});
  printResults(printer << ")", op);
}

void verifySoftmax(Op* op) {
  verifyDelivery(op);
  const Type type = op->operand(0).type();
  require(type.element().isFloat() && op->intAttr("dimension") >= 0 && op->intAttr("dimension") < type.rank(), op,
          "needs floats, and a dimension that {} has", type);
}

Values lowerSoftmax(Builder& builder, Op* op) {
  nd::Scope scope(builder);
  const nd::Expr shares = nd::softmax(scope.wrap(asTensor(builder, op->operand(0))), {op->intAttr("dimension")});
  return deliver(builder, shares.value(), op->operand(1));
}

}  // namespace

void addBufferizationOps(Context& context) {
  for (const auto& [name, effect] :
       {std::pair("bufferization.to_tensor", Effect::Reads), {"bufferization.to_buffer", Effect::Pinned}}) {
    context.registerOp({.name = name,
                        .operands = 1,
                        .results = 1,
                        .effect = effect,
                        .verify = verifyConversion,
                        .parse = parseConversion,
                        .print = printConversion,
                        .lower = lowerConversion});
  }
  context.registerOp({.name = std::string(kMaterialize),
                      .operands = 2,
                      .results = {0, 1},
                      .effect = Effect::Writes,
                      .verify = verifyDelivery,
                      .parse = parseMaterialize,
                      .print = printMaterialize,
                      .lower = lowerMaterialize});
  context.registerOp({.name = "bufferization.alloc_tensor",
                      .operands = atLeast(0),
                      .results = 1,
                      .effect = Effect::Pinned,
                      .verify = verifyAllocation,
                      .parse = parseAllocation,
                      .print = printAllocation,
                      .segments = allocationSegments,
                      .lower = lowerAllocation});
  context.registerOp({.name = "linalg.softmax",
                      .operands = 2,
                      .results = {0, 1},
                      .effect = Effect::Writes,
                      .verify = verifySoftmax,
                      .parse = parseSoftmax,
                      .print = printSoftmax,
                      .lower = lowerSoftmax});
}

}  // namespace weft
