#include "ir/dialects/vector.h"

#include "ir/dialects/dialects.h"

namespace weft {
namespace {

constexpr std::string_view kKindPrefix = "#vector.kind<";

Type maskType(Context& context, int64_t lanes) { return Type::vector(lanes, Type::of(context, DType::Bool)); }

void requireVector(const Op* op, Type type) { require(type.isVector(), op, "needs a vector, not {}", type); }

void verifyBroadcast(Op* op) {
  requireVector(op, op->type());
  requireType(op, "its operand", op->operand(0).type(), op->type().element());
}

Folded foldBroadcast(Op* op) {
  const Attr value = op->operand(0).constant();
  return value ? Attr::splat(op->type(), value.scalar()) : Attr();
}

// vector.load, store, maskedload and maskedstore.
void verifyMemoryAccess(Op* op) {
  const bool isMasked = op->name().starts_with("vector.masked");
  const int position = op->is("vector.store") ? 1 : 0;
  requireAccess(op, position, isMasked ? 2 : 0);
  const Type memref = op->operand(position).type();
  const Type vector = op->numResults() > 0 ? op->type() : op->operand(isMasked ? op->numOperands() - 1 : 0).type();
  requireVector(op, vector);
  requireType(op, "the vector's elements", vector.element(), memref.element());
  require(memref.rank() > 0 && memref.layout().strides.back() == 1, op,
          "needs a last axis with stride 1, which {} lacks", memref);
  if (!isMasked) return;
  requireTypes(op, "its mask and vector", typesOf(op->operands(op->numOperands() - 2)),
               {maskType(op->context(), vector.shape()[0]), vector});
}

void parseMasked(OpParser& parser, OpState& state) {
  state.operands = {parser.operand()};
  append(state.operands, parser.operands("[", "]"));
  parser.expect(",");
  const Value mask = parser.operand();
  parser.expect(",");
  const Value vector = parser.operand();
  parser.attributes(state);
  OpState typed{.operands = {state.operands[0], mask, vector}};
  parser.expect(":");
  parser.operandTypes(typed);
  append(state.operands, {mask, vector});
  if (state.def->name == "vector.maskedstore") return;
  parser.expect("into");
  state.resultTypes = {parser.type()};
}

void printMasked(OpPrinter& printer, Op* op) {
  const Values last = op->operands(op->numOperands() - 2);
  printer << " " << op->operand(0) << "[" << op->operands(1, op->numOperands() - 3) << "], " << last;
  printer.attributes(op);
  printer << " : " << op->operand(0).type() << ", " << typesOf(last);
  if (op->numResults() > 0) printer << " into " << op->type();
}

void verifyCreateMask(Op* op) {
  requireIndices(op, op->operands());
  require(op->type().isVector() && op->type().element().isBool(), op, "gives a vector of i1, not {}", op->type());
}

void parseReduction(OpParser& parser, OpState& state) {
  parser.expect("<");
  state.setAttr("kind", Attr::foreign(parser.context(), str("{}{}>", kKindPrefix, parser.word())));
  parser.expect(">");
  parser.expect(",");
  state.operands = parser.operands();
  parser.attributes(state);
  parser.expect(":");
  if (!state.operands.empty()) parser.typed(state.operands[0]);
  parser.expect("into");
  state.resultTypes = {parser.type()};
}

void printReduction(OpPrinter& printer, Op* op) {
  printer << " <" << combinerOfReduction(op)->kind << ">, " << op->operand(0);
  printer.attributes(op, {"kind"});
  printer << " : " << op->operand(0).type() << " into " << op->type();
}

void verifyReduction(Op* op) {
  const Type vector = op->operand(0).type();
  requireVector(op, vector);
  requireType(op, "its result", op->type(), vector.element());
  require(combinerOfReduction(op) && (op->type().isFloat() || op->type().isSignless()), op, "has no such kind for {}",
          vector);
}

void parseShuffle(OpParser& parser, OpState& state) {
  state.operands = parser.operands();
  state.setAttr("mask", Attr::intArray(Type::of(parser.context(), DType::I64), parser.attribute().ints()));
  parser.attributes(state);
  parser.expect(":");
  parser.operandTypes(state);
  if (!state.operands.empty()) state.resultTypes = {state.operands[0].type()};
}

void printShuffle(OpPrinter& printer, Op* op) {
  printer << " " << op->operands() << " [" << join(op->attr("mask").ints()) << "]";
  printer.attributes(op, {"mask"});
  printer << " : " << typesOf(op->operands());
}

void verifyShuffle(Op* op) {
  requireVector(op, op->type());
  requireTypes(op, "its operands", typesOf(op->operands()), Types(2, op->type()));
  const int64_t lanes = op->type().shape()[0];
  const Ints& mask = op->intsAttr("mask");
  require(std::has_single_bit<uint64_t>(lanes) && count(mask) == lanes &&
              allOf(mask, [&](int64_t lane) { return lane >= 0 && lane < 2 * lanes; }),
          op, "needs a power of two of lanes, and for each a number below twice that");
}

void verifyStep(Op* op) {
  require(op->type().isVector() && op->type().element().isIndex(), op, "gives a vector of indices, not {}", op->type());
}

}  // namespace

const Combiner* combinerOfReduction(const Op* op) {
  const std::string_view kind = op->attr("kind").text();
  if (!kind.starts_with(kKindPrefix)) return nullptr;
  return findCombiner(kind.substr(kKindPrefix.size(), kind.size() - kKindPrefix.size() - 1), op->type());
}

Value broadcast(Builder& builder, Value scalar, int64_t lanes) {
  return builder.make("vector.broadcast", {scalar}, Type::vector(lanes, scalar.type()));
}

void prefetchNear(Builder& builder, Value memref, const Indices& indices, int64_t bytesAhead) {
  Op* op = builder.create("weft.prefetch", Values{memref} + materialize(builder, indices));
  op->setAttr("bytes_ahead", builder.integerAttr(bytesAhead));
}

void prefetchFar(Builder& builder, Value memref, const Indices& indices) {
  builder.create("weft.prefetch", Values{memref} + materialize(builder, indices), {},
                 {{"far", Attr::unit(builder.context())}});
}

Value shuffle(Builder& builder, Value first, Value second, const Ints& lanes) {
  return builder.make("vector.shuffle", {first, second}, first.type(),
                      {{"mask", Attr::intArray(builder.type(DType::I64), lanes)}});
}

Value maskOfFirst(Builder& builder, const Index& valid, int64_t lanes) {
  return builder.make("vector.create_mask", {valid.materialize(builder)}, maskType(builder.context(), lanes));
}

Value loadLanes(Builder& builder, Value memref, const Indices& indices, int64_t lanes, const Index& valid, Value rest) {
  const Type type = Type::vector(lanes, memref.type().element());
  if (valid.constant().value_or(0) >= lanes)
    return builder.make("vector.load", Values{memref} + materialize(builder, indices), type);
  if (!rest) rest = builder.constant(type, 0);
  if (valid.constant().value_or(1) <= 0) return rest;
  const Values address = Values{memref} + materialize(builder, indices);
  return builder.make("vector.maskedload", address + Values{maskOfFirst(builder, valid, lanes), rest}, type);
}

Value loadIf(Builder& builder, Value condition, Value memref, const Indices& indices, Value otherwise) {
  const Values address = Values{memref} + materialize(builder, indices);
  return builder.make("vector.maskedload",
                      address + Values{broadcast(builder, condition, otherwise.type().shape()[0]), otherwise},
                      otherwise.type());
}

Op* storeLanes(Builder& builder, Value vector, Value memref, const Indices& indices, const Index& valid) {
  const int64_t lanes = vector.type().shape()[0];
  if (valid.constant().value_or(1) <= 0) return nullptr;
  const Values address = Values{memref} + materialize(builder, indices);
  if (valid.constant().value_or(0) >= lanes) return builder.create("vector.store", Values{vector} + address);
  return builder.create("vector.maskedstore", address + Values{maskOfFirst(builder, valid, lanes), vector});
}

Value reduceLanes(Builder& builder, const Combiner& combiner, Value vector) {
  const Attr kind = Attr::foreign(builder.context(), str("{}{}>", kKindPrefix, combiner.kind));
  return builder.make("vector.reduction", {vector}, vector.type().element(), {{"kind", kind}});
}

void addVectorOps(Context& context) {
  context.registerOp({.name = "vector.broadcast",
                      .operands = 1,
                      .results = 1,
                      .format = "% {} : t0 to r",
                      .verify = verifyBroadcast,
                      .fold = foldBroadcast});
  context.registerOp({.name = "vector.shuffle",
                      .operands = 2,
                      .results = 1,
                      .verify = verifyShuffle,
                      .parse = parseShuffle,
                      .print = printShuffle});
  context.registerOp({.name = "vector.step", .results = 1, .format = "{} : r", .verify = verifyStep});
  context.registerOp(
      {.name = "vector.create_mask", .operands = 1, .results = 1, .format = "% {} : r", .verify = verifyCreateMask});
  context.registerOp({.name = "vector.load",
                      .operands = atLeast(1),
                      .results = 1,
                      .effect = Effect::Reads,
                      .format = "% [ %* ] {} : t0 , r",
                      .verify = verifyMemoryAccess,
                      .accessed = 0});
  context.registerOp({.name = "vector.store",
                      .operands = atLeast(2),
                      .effect = Effect::Writes,
                      .format = "% , % [ %* ] {} : t1 , t0",
                      .verify = verifyMemoryAccess,
                      .accessed = 1});
  context.registerOp({.name = "vector.maskedload",
                      .operands = atLeast(3),
                      .results = 1,
                      .effect = Effect::Reads,
                      .verify = verifyMemoryAccess,
                      .parse = parseMasked,
                      .print = printMasked,
                      .accessed = 0});
  context.registerOp({.name = "vector.maskedstore",
                      .operands = atLeast(3),
                      .effect = Effect::Writes,
                      .verify = verifyMemoryAccess,
                      .parse = parseMasked,
                      .print = printMasked,
                      .accessed = 0});
  context.registerOp({.name = "vector.reduction",
                      .operands = 1,
                      .results = 1,
                      .verify = verifyReduction,
                      .parse = parseReduction,
                      .print = printReduction});
}

}  // namespace weft
