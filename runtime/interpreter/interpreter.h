// The reference interpreter. It runs IR of every level and needs no host compiler. With the lowerings it shares only
// the definitions of composite, elementwise and shorthand ops.
#pragma once

#include <functional>

#include "ir/dialects/func.h"
#include "runtime/array.h"

namespace weft {

class Machine;

/// What running one op does.
using Action = std::function<void(Machine&)>;

/// A region, ready to run.
struct Block {
  struct Step {
    const Op* op;
    Action action;
    /// The arrays that no later step uses.
    Values dying = {};
  };

  std::vector<Step> steps;
  /// The terminator's operands, and for each whether the block is done with it.
  std::vector<std::pair<Value, bool>> yielded;
};

/// The arrays and numbers that the function's own ops gave, in order. A memref is as the call left it.
using TracedValues = std::vector<std::pair<Value, Array>>;

struct Progress {
  /// About how many steps and elements the run has taken.
  int64_t work;
  /// How many of the function's own ops are done, and how many it has.
  int done;
  int total;
};

/// Puts progress into words for a listener, which may be empty.
std::function<void(Progress)> reporter(std::function<void(std::string_view)> listener, std::string activity);

struct RunOptions {
  /// Races and reads of unwritten memory are errors too, and globals start afresh.
  bool isChecked = false;
  /// Called every few milliseconds. It may throw.
  std::function<void(Progress)> onProgress = {};
  TracedValues* trace = nullptr;
  /// A call on copies of the arguments comes first, so that what it leaves in the globals shows.
  bool isSecondCall = false;
};

/// What the interpreter works out about a function once, before it runs.
class Interpreter {
 public:
  explicit Interpreter(Function entry);

  /// The first op that it cannot run, or null.
  const Op* unsupportedOp() const { return unsupported_; }
  bool hasState() const { return !globals_.empty(); }
  /// Memref arguments are changed in place. Any number of threads may call this at once.
  Arrays run(const Arrays& arguments, const RunOptions& options = {}) const;

 private:
  friend class Machine;

  void prepare(const Region& region, SymbolTable& symbols);
  Action prepare(Op* op, SymbolTable& symbols);
  void findLastUses(const Region& region, Block& block);

  Function entry_;
  const Op* unsupported_ = nullptr;
  Ops functions_;
  std::unordered_map<const Region*, Block> blocks_;
  /// The operands that are the only use, within their op, of an array that dies there.
  std::unordered_set<const Use*> lastUses_;
  std::unordered_map<const Op*, Op*> symbols_;
  /// What a composite builds, and what an elementwise array op does to one element.
  std::unordered_map<const Op*, const Region*> definitions_;
  /// What the mutable globals hold. As in compiled code, it lasts from one call to the next.
  std::unordered_map<const Op*, Array> globals_;
  /// The ids of all values lie between these.
  uint32_t firstValue_ = UINT32_MAX;
  uint32_t numValues_ = 0;
};

}  // namespace weft
