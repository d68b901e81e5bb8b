// What each op does, from the files that say so.
#pragma once

#include "runtime/interpreter/machine.h"

namespace weft {

struct Meaning {
  std::string_view name;
  void (*run)(Machine&, Op*);
  /// For the ops of inner loops, in place of `run`: reads the op once, and gives what is left to do each time.
  Action (*prepare)(Op*) = nullptr;
};

std::span<const Meaning> numberMeanings();
std::span<const Meaning> controlMeanings();
std::span<const Meaning> viewMeanings();
std::span<const Meaning> arrayMeanings();
std::span<const Meaning> lineMeanings();

Action prepareScalarOp(Op* op);
/// For a scalar op whose operands are tensors.
void runOnTensors(Machine& machine, Op* op);
void runElementwiseArrayOp(Machine& machine, Op* op);
void runComposite(Machine& machine, Op* op);
void runStructured(Machine& machine, Op* op);
/// For an op whose definition has `interpret`.
void runOwnOp(Machine& machine, Op* op);

/// Whether the op, given a row for each of its numbers, does for each lane what it would do for that lane alone.
bool isLanewise(const Op* op);

}  // namespace weft
