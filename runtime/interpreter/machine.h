// The state of one run.
#pragma once

#include "ir/support.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/memory.h"

namespace weft {

/// What a value holds: a row for a scalar or a vector, and a view for a tensor or a memref.
struct Datum {
  Datum() = default;
  Datum(Element number) { row.assign(number); }
  Datum(Strided strided) : view(std::make_shared<const Strided>(std::move(strided))) {}

  void swap(Datum& other) {
    row.swap(other.row);
    view.swap(other.view);
  }

  Row row;
  std::shared_ptr<const Strided> view;
};

using Data = std::vector<Datum>;

class Machine {
 public:
  Machine(const Interpreter& program, const RunOptions& options);

  Arrays runEntry(const Arrays& arguments);

  Datum& operator[](Value value) { return slots_[value.id() - firstValue_]; }
  Row& row(Value value) { return (*this)[value].row; }
  const Strided& view(Value value) { return *(*this)[value].view; }
  /// Valid until the next call.
  std::span<const Row* const> rows(const Values& values);
  int64_t integer(Value value) { return row(value).requireWritten().numbers[0].asInt(); }
  Ints integers(const Values& values);
  /// A list attribute with the op's operands from `next` on in place of what is `dynamic`.
  Ints mixed(const Op* op, std::string_view attr, int& next);
  /// The extents of the op's result, with its operands from `firstSize` on for the `?`s.
  Shape shapeFor(const Op* op, int firstSize);
  /// The array, or one of rank 0 that holds the number.
  Strided asArray(const Op* op, Value value);

  /// What the op's operands from `first` on hold. Those that are last uses are moved.
  Data take(const Op* op, int first = 0);
  Datum take(const Use& operand);
  /// Whether the operand is a dense tensor that nothing will read again.
  bool isSpent(const Use& operand);
  /// A dense tensor with the operand's elements, which nothing else sees.
  Strided takeCopy(const Use& operand);
  void set(const Values& values, Data data);
  void give(const Op* op, Datum result) { (*this)[op->result()] = std::move(result); }
  void giveIndex(const Op* op, int64_t index) { row(op->result()).assign({Scalar::ofInt(index)}); }

  const Block& blockOf(const Region& region) const { return program_.blocks_.at(&region); }
  /// The region's arguments must be set.
  void run(const Block& block);
  /// Moves or copies an operand of the terminator.
  void collect(const Block& block, int position, Datum& into);
  /// Runs the region, and returns the operands of its terminator.
  Data run(const Region& region, Data arguments);
  Data call(const Op* user, Data arguments);
  const Strided& global(const Op* user);
  const Region& definitionOf(const Op* op) const { return *program_.definitions_.at(op); }
  Memory& memory() { return memory_; }

  struct Processor {
    std::string name;
    int64_t id;
    int64_t count;
  };

  /// The processors, and the indices of the structured ops, that the running op is within.
  std::vector<Processor> processors;
  std::vector<const std::vector<Row>*> loopIndices;
  /// An op has ended the loop whose body was running.
  bool isExiting = false;
  /// For what an op needs only while it runs.
  Row scratch;

 private:
  void finishEntryStep(const Op* op);

  const Interpreter& program_;
  const RunOptions& options_;
  const Block& entry_;
  uint32_t firstValue_;
  Meter meter_;
  Memory memory_;
  Data slots_;
  std::vector<const Row*> rows_;
  std::unordered_map<const Op*, Strided> globals_;
  std::vector<const Op*> calls_;
  std::vector<std::pair<Value, Strided>> traced_;
  int numDone_ = 0;
  int depth_ = 0;
};

/// Throws an Error at the op unless the extents are those that the type promises.
void requireShape(const Op* op, const Shape& shape, Type type);
void requireSameExtent(const Op* op, int64_t left, int64_t right);
/// A view of the constant's own bytes.
Strided viewOf(Attr constant);
Array initialValueOf(const Op* global, Type type);

}  // namespace weft
