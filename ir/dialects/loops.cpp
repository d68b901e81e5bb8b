#include "ir/dialects/loops.h"

#include "ir/support.h"

namespace weft {
namespace {

Values boundsOf(Builder& builder, const Ranges& ranges) {
  Values bounds;
  for (Index Range::*part : {&Range::lower, &Range::upper, &Range::step}) {
    for (const Range& range : ranges) bounds.push_back((range.*part).materialize(builder));
  }
  return bounds;
}

// The loop exists before its body is built, so that the body's ops can see what they are in.
Loop buildLoop(Builder& builder, std::string_view name, const Ranges& ranges, const Values& inits,
               const NamedAttrs& attrs, const std::vector<Region*>& reducers, LoopBody body) {
  const Types carried = name == "scf.parallel" ? Types() : typesOf(inits);
  Region* region = Region::create(builder.context(), Types(ranges.size(), builder.indexType()) + carried);
  const Loop loop(builder.create(name, boundsOf(builder, ranges) + inits, typesOf(inits), attrs, {region}));
  builder.excursion([&] {
    builder.insertAtEnd(*region);
    const Values yielded = body(loop.variables(), loop.carried());
    builder.insertAtEnd(*region);
    builder.create(loop.op()->def().terminator, yielded, {}, {}, reducers);
  });
  return loop;
}

}  // namespace

int Loop::rank() const {
  if (op_->is("scf.parallel")) return body().numArguments();
  return op_->has(kSequential) ? 1 : count(op_->attr("iterator_types").items());
}

Values Loop::variables() const { return subrange(body().arguments(), 0, rank()); }

Ranges Loop::ranges() const {
  return mapped(iota(rank()), [&](int64_t dim) { return range(static_cast<int>(dim)); });
}

void Loop::setRange(Builder& builder, int dim, const Range& range) const {
  const Values bounds = boundsOf(builder, {range});
  for (int part = 0; part < 3; ++part) op_->setOperand(part * rank() + dim, bounds[part]);
}

std::vector<Use*> Loop::initUses() const {
  std::vector<Use*> uses;
  for (int at = op_->numOperands() - 1; count(uses) < op_->numResults(); --at) {
    if (!op_->is("linalg.tiled_loop") || op_->operand(at).type().isTensor()) uses.push_back(&op_->uses()[at]);
  }
  std::reverse(uses.begin(), uses.end());
  return uses;
}

Values Loop::inits() const {
  return mapped(initUses(), [](const Use* use) { return use->value(); });
}

Values Loop::carried() const {
  if (op_->is("scf.parallel")) return {};
  const int shift = body().numArguments() - op_->numOperands();
  return mapped(initUses(), [&](const Use* use) { return body().argument(use->position() + shift); });
}

Ints cycleOf(const Ints& rotation, int64_t start) {
  Ints cycle = {start};
  while (rotation[cycle.back()] != start) cycle.push_back(rotation[cycle.back()]);
  return cycle;
}

bool mayExit(Loop loop) {
  for (const Op* op : loop.body()) {
    if (op->has(kExitsLoop)) return true;
  }
  return false;
}

void makeSerial(Loop loop) {
  Op* op = loop.op();
  loop.rank() == 0 ? op->setAttr(kSerial, Attr::unit(op->context()))
                   : op->setAttr("iterator_types", Attr::strings(op->context(), Strings(loop.rank(), "reduction")));
}

std::string Loop::distribution(int dim) const {
  const Attr names = op_->attr("distribution_types");
  return names ? names.items()[dim].text() : "none";
}

Ints rotationOf(Loop loop) {
  const Values arrays = loop.op()->has(kSequential) ? loop.carried() : Values();
  const Ints sources = mapped(iota(count(arrays)), [&](int64_t at) -> int64_t {
    Value source = arrays[at].type().isArray() ? loop.yielded()[at] : Value();
    while (source && source.definingOp()) {
      const Use* destination = source.type().isTensor() ? destinationOf(source) : nullptr;
      source = destination                       ? destination->value()
               : source.definingOp()->has(kCast) ? source.definingOp()->operand(0)
                                                 : Value();
    }
    return source && source.type() == arrays[at].type() ? indexOf(arrays, source) : -1;
  });
  return mapped(iota(count(arrays)), [&](int64_t start) -> int64_t {
    int64_t at = sources[start];
    for (int steps = 0; at >= 0 && at != start && steps < count(arrays); ++steps) at = sources[at];
    return at == start && sources[start] != start ? sources[start] : -1;
  });
}

Use* destinationOf(Value value) {
  Op* op = value.definingOp() ? value.definingOp() : value.region()->parentOp();
  if (!op) return nullptr;
  if (!value.definingOp()) {
    const bool isCarried = (op->has(kSequential) || op->has(kSharesOuts)) && value.position() >= Loop(op).rank();
    return isCarried ? &op->uses()[op->numOperands() - op->body().numArguments() + value.position()] : nullptr;
  }
  if (op->has(kSequential) || op->has(kSharesOuts)) return Loop(op).initUses()[value.position()];
  if (op->has(kStructured)) return &op->uses()[op->numOperands() - op->numResults() + value.position()];
  return op->def().updated >= 0 ? &op->uses()[op->def().updated] : nullptr;
}

Attr noteWith(const Op* op, std::string_view more, std::string_view separator) {
  const std::string& note = op->attr(kNote).text();
  return Attr::string(op->context(), str("{}{}{}", note, note.empty() ? "" : separator, more));
}

std::optional<Range> rangeOfInductionVariable(Value value) {
  Op* owner = value.definingOp() ? nullptr : value.region()->parentOp();
  if (!owner || !owner->has(kLoop) || !Loop(owner).hasRanges() || !value.type().isIndex()) return std::nullopt;
  if (value.position() >= Loop(owner).rank()) return std::nullopt;
  return Loop(owner).range(value.position());
}

bool isAffineArithmetic(const Op* op) { return op->is("affine.apply") || op->is("affine.min") || op->is("affine.max"); }

int signOfSum(const Op* op) {
  return op->numResults() != 1 || !op->type().isIndex() ? 0 : op->is("arith.addi") ? 1 : op->is("arith.subi") ? -1 : 0;
}

std::optional<std::vector<const Combiner*>> combinersOf(Loop parallel) {
  std::vector<const Combiner*> combiners;
  for (const Region* reducer : parallel.body().back()->regions()) {
    const Op* op = reducer->front();
    const Combiner* combiner = findCombiner(op->name());
    if (!combiner || op->next() != reducer->back() || reducer->back()->operand(0) != op->result()) return std::nullopt;
    const bool takesBoth =
        allOf(reducer->arguments(), [&](Value argument) { return contains(op->operands(), argument); });
    if (!takesBoth || !op->type().isScalar()) return std::nullopt;
    combiners.push_back(combiner);
  }
  return combiners;
}

Loop buildFor(Builder& builder, const Range& range, std::string_view name, const Values& inits, LoopBody body) {
  const Loop loop = buildLoop(builder, "scf.for", {range}, inits, {}, {}, body);
  if (!name.empty()) loop.variable().named(name);
  return loop;
}

Loop buildParallel(Builder& builder, const Ranges& ranges, const Values& inits, const std::vector<Region*>& reducers,
                   LoopBody body) {
  return buildLoop(builder, "scf.parallel", ranges, inits, {}, reducers, body);
}

Loop buildTiledLoop(Builder& builder, const Ranges& ranges, const Values& outs, const std::vector<bool>& isParallel,
                    const Strings& distribution, LoopBody body) {
  Context& context = builder.context();
  const Strings iterators =
      mapped(isParallel, [](bool parallel) { return std::string(parallel ? "parallel" : "reduction"); });
  NamedAttrs attrs = {{"iterator_types", Attr::strings(context, iterators)}, {"num_ins", builder.integerAttr(0)}};
  if (anyOf(distribution, [](const std::string& name) { return name != "none"; })) {
    attrs.push_back({"distribution_types", Attr::strings(context, distribution)});
  }
  return buildLoop(builder, "linalg.tiled_loop", ranges, outs, attrs, {}, body);
}

Op* buildIf(Builder& builder, Value condition, FunctionRef<Values()> then, FunctionRef<Values()> otherwise) {
  Region* first = builder.region({}, "scf.yield", [&](const Values&) { return then(); });
  Region* second = builder.region({}, "scf.yield", [&](const Values&) { return otherwise(); });
  if (second->front() == second->back() && second->back()->numOperands() == 0) second->back()->erase();
  return builder.create("scf.if", {condition}, typesOf(first->back()->operands()), {}, {first, second});
}

Region* buildReducer(Builder& builder, const Combiner& combiner, Type type) {
  return builder.region({type, type}, "scf.reduce.return",
                        [&](const Values& pair) { return Values{builder.make(combiner.name, pair)}; });
}

}  // namespace weft
