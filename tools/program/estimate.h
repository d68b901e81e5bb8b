#pragma once

#include "ir/dialects/loops.h"

namespace weft {

/// Works out indices without running the program, for reports. A loop variable counts as its lower bound.
struct Estimate {
  /// What stands for a number that only a run could tell.
  int64_t unknown;
  int64_t numThreads = 1;
  /// The id of every processor that is asked for its own.
  int64_t processor = 0;
  ValueMap<Shape> shapes = {};
  ValueMap<int64_t> numbers = {};

  int64_t operator()(Value value);
  int64_t operator()(const Index& index);
};

}  // namespace weft
