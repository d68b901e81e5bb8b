// Merges equal ops, those with regions included. Two reads are equal only while nothing writes between them.
#include "ir/scoped_table.h"
#include "passes/analysis/constants.h"
#include "passes/analysis/equivalence.h"
#include "passes/cleanup/passes.h"

namespace weft {
namespace {

// Two checks of one condition differ only in a message that the second would never give.
bool isCheck(const Op* op) { return op->def().effect == Effect::Checks; }

// The number that a new tensor is filled with, or null.
Value fillerOf(Value tensor) {
  const auto op = Structured::match(tensor.definingOp());
  return op && isUninitialized(op->output()) ? op->fillValue() : Value();
}

// Each `tensor.empty` must stay apart, since it stands for memory, but any serves as well as another of its size. So do
// the fills of two.
bool areInterchangeable(Value left, Value right) {
  const auto [first, second] = std::pair(left.definingOp(), right.definingOp());
  if (left != right && fillerOf(left) && fillerOf(left) == fillerOf(right))
    return areInterchangeable(Structured(first).output(), Structured(second).output());
  return left == right || (isUninitialized(left) && isUninitialized(right) && left.type().isTensor() &&
                           left.type() == right.type() && first->operands() == second->operands());
}

size_t hashOf(Op* op) {
  size_t hash = op->def().index;
  const auto mix = [&](size_t part) { hash = ((hash ^ part) * 0x9E3779B97F4A7C15U) ^ (hash >> 29); };
  if (isCheck(op)) return op->operand(0).id();
  if (op->regions().empty()) {
    for (const Use& use : op->uses()) mix(use.value().id());
    mix(std::hash<const void*>()(op->attrs().identity()));
  } else {
    for (Value input : inputsOf(op)) {
      if (!isUninitialized(input) && !fillerOf(input)) mix(input.id());
    }
    mix(hashOfForm(op));
  }
  return hash ^ (hash >> 32);
}

bool areEqual(const Op* left, const Op* right) {
  if (&left->def() != &right->def()) return false;
  if (isCheck(left)) return left->operand(0) == right->operand(0);
  if (!left->regions().empty()) return haveSameForm(left, right, areInterchangeable);
  return left->attrs() == right->attrs() && left->operands() == right->operands() &&
         typesOf(left->results()) == typesOf(right->results());
}

// Whether the op gives the same values wherever it stands. A fill costs less to repeat than to copy.
bool isMergeable(Op* op) {
  if (const auto structured = Structured::match(op))
    return structured->isOnTensors() && structured->isPure() && !structured->fillValue() &&
           op->collect("weft.proc_id").empty() && op->collect("weft.num_procs").empty();
  return op->numResults() > 0 && op->effect() == Effect::None;
}

class Merger {
 public:
  void visit(Region& region) {
    const size_t outside = known_.size();
    for (Op* op : region) op->regions().empty() ? merge(op, op->def().effect) : enter(op);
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
    if (!writes && isMergeable(op)) merge(op, Effect::None);
  }

  void merge(Op* op, Effect effect) {
    if (effect == Effect::Writes) ++writes_;
    if (indexedLoop(op) >= 0) effect = Effect::None;
    if (effect == Effect::Writes || effect == Effect::Pinned || op->has(kTerminator)) return;
    const size_t hash = hashOf(op) + (effect == Effect::Reads ? writes_ : 0);
    const auto matches = [&](const Entry& entry) {
      return (effect != Effect::Reads || entry.writes == writes_) && areEqual(entry.op, op) &&
             (indexedLoop(op) < 0 || entry.op->parent() == op->parent());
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
