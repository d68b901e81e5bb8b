// What becomes of each line of the input that computes, as read off the IR at three points of the pipeline.
#pragma once

#include <map>

#include "target/target.h"
#include "tools/program/estimate.h"

namespace weft {

class Fates {
 public:
  /// For the module as it was read.
  void findLines(Op* module);
  /// For fused structured ops, before they are tiled.
  void findWork(Op* module, const Target& target, Estimate estimate);
  /// For plain loops with their memory planned, before they move to functions.
  void findCode(Op* module, Estimate estimate);

  int64_t arenaBytes() const { return arenaBytes_; }
  std::string json() const;

 private:
  struct Fate {
    /// By the cost model.
    double work = 0;
    /// Of its temporaries in the arena, for all threads.
    int64_t bytes = 0;
    /// The last nest that does some of its work; -1 if none does.
    int nest = -1;
    bool hasThreads = false;
    bool hasVectors = false;
  };

  void visitNests(const Region& region);

  std::map<int, Fate> fates_;
  int numNests_ = 0;
  int64_t arenaBytes_ = 0;
};

}  // namespace weft
