// Merges equal ops. Two reads are equal only while nothing writes between them.
#include "ir/scoped_table.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

size_t hashOf(const Op* op) {
  size_t hash = op->def().index;
  const auto mix = [&](size_t part) { hash = ((hash ^ part) * 0x9E3779B97F4A7C15U) ^ (hash >> 29); };
  if (op->is("weft.check")) return op->operand(0).id();
  for (const Use& use : op->uses()) mix(use.value().id());
  mix(std::hash<const void*>()(op->attrs().identity()));
  return hash ^ (hash >> 32);
}

// Two checks of one condition differ only in a message that the second would never give.
bool areEqual(const Op* left, const Op* right) {
  if (&left->def() != &right->def()) return false;
  if (left->is("weft.check")) return left->operand(0) == right->operand(0);
  return left->attrs() == right->attrs() && left->operands() == right->operands() &&
         typesOf(left->results()) == typesOf(right->results());
}

class Merger {
 public:
  void visit(Region& region) {
    const size_t outside = known_.size();
    for (Op* op : region) op->regions().empty() ? merge(op) : enter(op);
    known_.truncate(outside);
  }

 private:
  struct Entry {
    Op* op;
    uint32_t writes;
  };

  void enter(Op* op) {
    const bool writes = op->effect() == Effect::Writes;
    const size_t floor = std::exchange(floor_, op->has(kIsolated) || op->has(kForeign) ? known_.size() : floor_);
    if (writes) ++writes_;
    for (Region* region : op->regions()) visit(*region);
    if (writes) ++writes_;
    floor_ = floor;
  }

  void merge(Op* op) {
    const Effect effect = op->def().effect;
    if (effect == Effect::Writes) ++writes_;
    if (effect == Effect::Writes || effect == Effect::Pinned || op->has(kTerminator)) return;
    const size_t hash = hashOf(op) + (effect == Effect::Reads ? writes_ : 0);
    const auto matches = [&](const Entry& entry) {
      return (effect != Effect::Reads || entry.writes == writes_) && areEqual(entry.op, op);
    };
    const Entry* earlier = known_.find(hash, matches, floor_);
    if (!earlier) return known_.insert(hash, {op, writes_});
    Rewriter(op).replace(op, earlier->op->results());
  }

  ScopedTable<Entry> known_;
  size_t floor_ = 0;
  uint32_t writes_ = 0;
};

}  // namespace

void eliminateCommonSubexpressions(Op* module, const PassOptions& /*options*/) { Merger().visit(module->body()); }

}  // namespace weft
