// A schedule as a value: one way to tile a root, with the producers that its tiles then compute.
#pragma once

#include "passes/analysis/footprint.h"
#include "passes/analysis/group.h"
#include "passes/schedule/cost_model.h"

namespace weft {

struct Candidate {
  TileSchedule tiles;
  Group group;
  /// Why it is good, where it wins.
  std::string reason;

  const Member& root() const { return group.back(); }
  Ints tiledLoops() const;
};

/// What stands in for the `?` extents.
struct Guess {
  /// An extent that is taken to be 1 instead, as a batch often is.
  std::optional<Index> single = {};

  Box extentsOf(const Member& member) const;
};

/// The work and the temporaries of one tile of a group.
struct TileCost {
  double work = 0;
  double temporaryBytes = 0;

  /// `sizes` has one for each loop of the root.
  static TileCost of(const Target& target, const Group& group, const Box& sizes, const Guess& guess = {});
};

/// The ways worth pricing for a root whose loops these are. Changes no IR.
std::vector<Candidate> listCandidates(const Target& target, Op* root, const LoopSpace& space);
/// A score that ranks each candidate: its estimated time plus that of the producers that only other candidates fuse,
/// multiplied over the guesses for open extents.
std::vector<double> pricesOf(const Target& target, const std::vector<Candidate>& candidates);

}  // namespace weft
