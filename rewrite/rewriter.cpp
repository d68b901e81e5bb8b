#include "ir/support.h"
#include "rewrite/rewrite.h"

namespace weft {

Outcome Rewriter::skip(std::string_view reason) {
  skipReason_ = reason;
  return Outcome::Skipped;
}

void Rewriter::replaceUses(Value value, Value replacement) {
  if (!value.isUsed()) return;
  for (const Use* use : value.uses()) notifyChanged(use->user());
  value.replaceUsesWith(adapt(replacement, value.type()));
}

Outcome Rewriter::replace(Op* op, const Values& replacements) {
  if (count(replacements) != op->numResults()) {
    throw InternalError(str("'{}' has {}, but was replaced by {}", op->name(), counted(op->numResults(), "result"),
                            replacements.size()));
  }
  for (int at = 0; at < op->numResults(); ++at) {
    const Value replacement = replacements[at];
    if (!replacement) continue;
    const Op* producer = replacement.definingOp();
    if (producer && !producer->has(kConstant) && !replacement.isNamed()) replacement.namedAfter(op->result(at));
    replaceUses(op->result(at), replacement);
  }
  return erase(op);
}

void Rewriter::notifyProducers(const Op* op) {
  for (const Use& use : op->uses()) {
    if (Op* producer = use.value().definingOp()) notifyChanged(producer);
  }
}

Outcome Rewriter::erase(Op* op) {
  if (insertionPoint() == op) insertAfter(op);
  op->walk([this](const Op* inner) { notifyProducers(inner); });
  if (Op* parent = op->parentOp()) notifyChanged(parent);
  op->erase();
  return Outcome::Applied;
}

Outcome Rewriter::update(Op* op, FunctionRef<void()> change) {
  notifyProducers(op);
  change();
  notifyChanged(op);
  for (Value result : op->results()) {
    for (const Use* use : result.uses()) notifyChanged(use->user());
  }
  return Outcome::Applied;
}

Values Rewriter::inlineRegion(Region& region, const Values& arguments) {
  for (int at = 0; at < region.numArguments(); ++at) replaceUses(region.argument(at), arguments[at]);
  Values yielded;
  for (Op* op : region) {
    if (op->has(kTerminator)) {
      yielded = op->operands();
      erase(op);
    } else {
      adopt(op);
    }
  }
  return yielded;
}

Values Rewriter::converted(const Values& values) {
  return mapped(values, [this](Value value) { return converted(value); });
}

bool MarkerFilter::accepts(const Op* op) const {
  const Attr mark = op->attr(kAttr);
  return match.empty() ? !mark : mark && contains(match, mark.text());
}

void MarkerFilter::mark(Op* op) const {
  op->setAttr(kAttr, replacement.empty() ? Attr() : Attr::string(op->context(), replacement));
}

}  // namespace weft
