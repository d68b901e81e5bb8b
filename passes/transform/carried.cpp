#include "passes/transform/carried.h"

#include "ir/support.h"

namespace weft {
namespace {

// Keeps what precedes the last `keep.size()` values, and those of them that are marked.
Values filtered(const Values& values, const std::vector<bool>& keep) {
  const int first = count(values) - count(keep);
  Values kept = subrange(values, 0, first);
  for (int at = 0; at < count(keep); ++at) {
    if (keep[at]) kept.push_back(values[first + at]);
  }
  return kept;
}

}  // namespace
Op* rebuild(Rewriter& rewriter, Op* op, const Values& operands, const Types& types,
            FunctionRef<Values(const Region&)> keptArguments) {
  OpState state = op->state();
  state.operands = operands;
  state.resultTypes = types;
  for (Region* region : op->regions()) {
    Region* copy = state.regions.emplace_back(Region::create(op->context()));
    for (Value argument : keptArguments(*region))
      argument.replaceUsesWith(copy->addArgument(argument.type()).namedAfter(argument));
    for (Op* inner : *region) inner->moveTo(*copy);
  }
  rewriter.insertBefore(op);
  return rewriter.create(state);
}

Op* dropResults(Rewriter& rewriter, Op* op, const std::vector<bool>& keep) {
  const bool isLoop = op->has(kLoop);
  for (const Region* region : op->regions()) {
    Op* yield = region->back();
    rewriter.update(yield, [&] { yield->setOperands(filtered(yield->operands(), keep)); });
  }
  Op* rebuilt = rebuild(rewriter, op, isLoop ? filtered(op->operands(), keep) : op->operands(),
                        typesOf(filtered(op->results(), keep)),
                        [&](const Region& from) { return isLoop ? filtered(from.arguments(), keep) : Values(); });
  int next = 0;
  rewriter.replace(op, mapped(keep, [&](bool kept) { return kept ? rebuilt->result(next++) : Value(); }));
  return rebuilt;
}

Op* addResults(Rewriter& rewriter, Op* op, const Types& types, const Values& inits) {
  Op* rebuilt = rebuild(rewriter, op, op->operands() + inits, typesOf(op->results()) + types,
                        [](const Region& from) { return from.arguments(); });
  for (Value init : inits) rebuilt->body().addArgument(init.type());
  rewriter.replace(op, subrange(rebuilt->results(), 0, op->numResults()));
  return rebuilt;
}

}  // namespace weft
