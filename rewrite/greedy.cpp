// The worklist driver: an op is looked at again whenever something next to it changes.
#include <deque>
#include <map>

#include "ir/support.h"
#include "rewrite/pattern_table.h"

namespace weft {
namespace {

class GreedyDriver final : public Rewriter {
 public:
  GreedyDriver(Op* root, const Patterns& patterns)
      : Rewriter(root->context(), root->body(), root->location()), root_(root), table_(patterns) {
    root->walk([this](Op* op) { enqueue(op); });
  }

  GreedyDriver(const GreedyDriver&) = delete;
  GreedyDriver& operator=(const GreedyDriver&) = delete;

  ~GreedyDriver() override {
    for (Op* op : worklist_) op->setQueued(false);
  }

  int64_t run(int rewritesPerOp) {
    const int64_t bound = rewritesPerOp * (static_cast<int64_t>(worklist_.size()) + 1);
    int64_t applied = 0;
    while (!worklist_.empty()) {
      Op* op = worklist_.front();
      worklist_.pop_front();
      op->setQueued(false);
      if (op->isErased() || !root_->contains(op) || simplify(op)) continue;
      const Pattern* pattern = table_.tryOn(op, *this);
      if (!pattern) continue;
      ++firings_[pattern->name];
      if (++applied > bound) failToConverge(applied);
    }
    return applied;
  }

 private:
  void enqueue(Op* op) {
    if (op == root_ || op->isQueued()) return;
    op->setQueued(true);
    worklist_.push_back(op);
  }

  void notifyCreated(Op* op) override { enqueue(op); }
  void notifyChanged(Op* op) override { enqueue(op); }

  bool simplify(Op* op) {
    if (op->isDead()) return erase(op) == Outcome::Applied;
    const Folded folded = op->def().fold ? op->def().fold(op) : Folded();
    if (!folded) return false;
    insertBefore(op);
    setLocation(op->location());
    replace(op, folded.value ? folded.value : constant(folded.constant));
    return true;
  }

  [[noreturn]] void failToConverge(int64_t applied) const {
    int64_t most = 0;
    for (const auto& [name, times] : firings_) most = std::max(most, times);
    Strings busiest;
    for (const auto& [name, times] : firings_) {
      if (times * 4 >= most) busiest.push_back(str("'{}' ({} times)", name, times));
    }
    throw InternalError(
        str("the patterns did not converge after {} rewrites; the busiest are {}", applied, join(busiest)));
  }

  Op* root_;
  PatternTable table_;
  std::deque<Op*> worklist_;
  std::map<std::string_view, int64_t> firings_;
};

}  // namespace

int64_t applyGreedily(Op* root, const Patterns& patterns, int rewritesPerOp) {
  return GreedyDriver(root, patterns).run(rewritesPerOp);
}

}  // namespace weft
