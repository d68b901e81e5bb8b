// Decides which tensor ops can update their destination's memory, and which must work on a copy.
#pragma once

#include <deque>
#include <set>

#include "ir/dialects/func.h"

namespace weft {

class InPlaceAnalysis {
 public:
  explicit InPlaceAnalysis(Function function);

  bool needsCopy(const Use& destination) const { return copied_.contains(&destination); }
  /// Whether the loop's body may give this result other extents, so that each trip needs new memory for it.
  bool changesShape(Value result) const { return originOf(result) == result && !rotates(result); }
  /// Whether the result is one of several that take turns in the same few buffers.
  bool rotates(Value result) const { return rotating_.contains(result); }
  /// The first tensor that stands for exactly the same memory.
  Value originOf(Value tensor) const { return places_.at(tensor).origin; }
  bool shareMemory(Value left, Value right) const { return places_.at(left).buffer == places_.at(right).buffer; }
  /// Whether an insert_slice finds its source in its slice already.
  bool isDone(const Op* insert) const;

 private:
  struct Buffer {
    bool isWritable;
    /// The tensors in this memory that may still be read.
    Values aliases = {};
  };

  struct Place {
    Buffer* buffer;
    Value origin;
  };

  void visit(const Region& region);
  void visit(Op* op);
  void visitLoop(Op* loop);
  void visitIf(Op* op);
  void placeFresh(Value tensor, bool isWritable = true);
  void place(Value tensor, Place where);
  /// Places the result of writing to `destination`.
  void write(const Use& destination, Value result);
  bool isHarmless(const Use& use, const Use& destination) const;

  std::deque<Buffer> buffers_;
  ValueMap<Place> places_;
  std::set<const Use*> copied_;
  ValueSet rotating_;
};

}  // namespace weft
