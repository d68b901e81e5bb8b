// The reference interpreter. It runs IR of every level, plainly and slowly, and needs no host compiler.
#pragma once

#include "ir/dialects/func.h"
#include "runtime/array.h"

namespace weft {

class Machine;

/// What the interpreter works out about a function once, before it runs.
class Interpreter {
 public:
  explicit Interpreter(Function entry);

  /// The first op that it cannot run, or null.
  const Op* unsupportedOp() const { return unsupported_; }
  /// Memref arguments are changed in place. With `isChecked`, races and reads of unwritten memory are errors too.
  /// Any number of threads may call this at once.
  Arrays run(const Arrays& arguments, bool isChecked = false) const;

 private:
  friend class Machine;
  using Handler = void (*)(Machine&, Op*);

  void prepare(Op* op, SymbolTable& symbols, std::vector<Op*>& functions);

  Function entry_;
  const Op* unsupported_ = nullptr;
  std::vector<Handler> handlers_;
  std::unordered_map<const Op*, Op*> symbols_;
  /// What a composite builds, and what an elementwise array op does to one element.
  std::unordered_map<const Op*, const Region*> definitions_;
  /// What the globals hold. As in compiled code, it lasts from one call to the next.
  std::unordered_map<const Op*, Array> globals_;
  /// The ids of all values lie between these.
  uint32_t firstValue_ = UINT32_MAX;
  uint32_t numValues_ = 0;
};

}  // namespace weft
