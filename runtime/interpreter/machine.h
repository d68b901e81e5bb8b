// The state of one run, for the files that hold the ops' meanings.
#pragma once

#include "ir/support.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/memory.h"

namespace weft {

/// What a value holds: a number, or a view for a tensor, memref or vector.
struct Datum {
  Datum() = default;
  Datum(Element number) : element(number) {}
  Datum(Strided strided) : view(std::make_shared<const Strided>(std::move(strided))) {}

  Element element;
  std::shared_ptr<const Strided> view;
};

using Data = std::vector<Datum>;

class Machine {
 public:
  Machine(const Interpreter& program, bool isChecked)
      : program_(program), memory_(isChecked), slots_(program.numValues_ - program.firstValue_) {}

  Datum& operator[](Value value) { return slots_[value.id() - program_.firstValue_]; }
  Data get(const Values& values);
  void set(const Values& values, const Data& data);
  void give(const Op* op, Datum result) { (*this)[op->result()] = std::move(result); }
  void giveIndex(const Op* op, int64_t index) { give(op, Element{Scalar::ofInt(index)}); }
  int64_t integer(Value value) { return requireWritten((*this)[value].element).asInt(); }
  Ints integers(const Values& values);
  /// A list attribute with the op's operands from `next` on in place of what is `dynamic`.
  Ints mixed(const Op* op, std::string_view attr, int& next);
  const Strided& view(Value value) { return *(*this)[value].view; }
  Memory& memory() { return memory_; }

  /// Runs the region, and returns the operands of its terminator.
  Data run(const Region& region, const Data& arguments);
  Data call(const Op* user, const Data& arguments);
  const Strided& global(const Op* user);
  const Region& definitionOf(const Op* op) const { return *program_.definitions_.at(op); }
  /// The extents of the op's result, with its operands from `firstSize` on for the `?`s.
  Shape shapeFor(const Op* op, int firstSize);

  /// A new tensor or vector for the op's result, with these elements.
  Strided tabulate(const Op* op, const Shape& shape, FunctionRef<Element(const Ints&)> element);
  /// An element of an array, or the number itself.
  Element elementOf(const Op* op, Value value, const Ints& index);

  struct Processor {
    std::string name;
    int64_t id;
    int64_t count;
  };

  /// The processors, and the indices of the structured ops, that the running op is within.
  std::vector<Processor> processors;
  std::vector<const Ints*> loopIndices;
  /// An op has ended the loop whose body was running.
  bool isExiting = false;

 private:
  const Interpreter& program_;
  Memory memory_;
  Data slots_;
  std::unordered_map<const Op*, Strided> globals_;
  int depth_ = 0;
};

struct Meaning {
  std::string_view name;
  void (*run)(Machine&, Op*);
};

std::span<const Meaning> controlMeanings();
std::span<const Meaning> dataMeanings();
std::span<const Meaning> arrayMeanings();
void runScalarOp(Machine& machine, Op* op);
void runStructured(Machine& machine, Op* op);
void runElementwiseArrayOp(Machine& machine, Op* op);
void runComposite(Machine& machine, Op* op);
void runConcat(Machine& machine, Op* op, int64_t axis);

/// Throws an Error at the op unless the extents are those that the type promises.
void requireShape(const Op* op, const Shape& shape, Type type);
void requireSameExtent(const Op* op, int64_t left, int64_t right);
Array arrayOf(Attr constant);

}  // namespace weft
