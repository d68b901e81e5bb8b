// Chooses MR x NR: of the shapes whose accumulators fit the registers, the one that takes the fewest cycles.
#pragma once

#include "passes/schedule/product.h"

namespace weft {

/// The search for MR and NR ends here.
inline constexpr int64_t kMostRows = 14;
inline constexpr int64_t kMostVectors = 8;

class ShapeModel {
 public:
  ShapeModel(const Target& target, const Structured& op, const Contraction& loops, const TileExtents& extents);

  /// Its `rows`, `vectors`, `lanes` and `wrapsRows` are set.
  RegisterSchedule best() const;

  int64_t rows;
  /// The image's height: the trips of the m loop around the innermost one, if the two cannot merge.
  int64_t imageRows = 1;
  int64_t columns;
  int64_t lanes;
  /// The width of the panels that the columns come in, or 0.
  int64_t panel;
  /// Whether the operand with the columns has to be cut into blocks to stay in cache.
  bool overflowsL2;
  bool hasOpenColumns;

 private:
  bool allows(const RegisterSchedule& tile) const;
  double cycles(const RegisterSchedule& tile) const;
  double micropanelsPerImageRow(const RegisterSchedule& tile) const;
  double cyclesOfStep(int64_t height, int64_t vectors) const;

  const Target& target_;
  int64_t perCacheLine_;
  double terms_;
  // The work of a step for each accumulator, and for each vector of columns.
  double work_;
  double decoding_;
  /// How many registers a vector of columns takes while the rows go by.
  int64_t heldVectors_;
  bool mustSpanPanel_;
  bool hasOpenRows_ = false;
  /// The estimate of the image's width, where that is open.
  double assumedImageWidth_ = 0;
  int64_t mostRows_ = kMostRows;
  // How many inputs a step loads for each accumulator, for each vector of columns and for each row.
  int64_t forEachSum_ = 0;
  int64_t forEachVector_ = 0;
  int64_t forEachRow_ = 0;
};

}  // namespace weft
