// Pictures of how a loop's iteration space is cut into tiles and dealt out to processors.
#pragma once

#include "tools/program/estimate.h"

namespace weft {

struct TileAxis {
  std::string name;
  int64_t lower;
  int64_t upper;
  int64_t tile;
  /// The bounds and step of each processor's loop; none where the axis is not distributed.
  struct Share {
    int64_t lower;
    int64_t upper;
    int64_t step;
  };
  std::vector<Share> shares = {};

  int64_t numTiles() const;
  /// The processor that runs the tile which starts there; -1 if none does.
  int64_t ownerOf(int64_t first) const;
};

/// The shape of skewed tiles, as `weft.skew` gives it.
struct SkewedTiles {
  int64_t lag;
  int64_t height;
  /// 0 for tiles across time steps, whose height counts steps.
  int64_t diagonals;

  std::string caption() const;
  /// Each axis lists the tiles of one wave or phase.
  std::string svg(const std::vector<TileAxis>& waves) const;
};

class TilePicture {
 public:
  /// For a loop that is not distributed yet.
  TilePicture(Loop loop, const Estimate& estimate);
  /// Adds who runs each tile, now that the loop is distributed.
  void addProcessors(Loop loop, const Estimate& estimate);

  int line() const { return line_; }
  bool isDistributed() const;
  bool showsSameTiles(const TilePicture& other) const;
  std::string caption() const;
  std::string svg() const;

 private:
  /// Visits each dimension of the loop, or for skewed tiles its one dimension in each of the first waves.
  void forEachAxis(Loop loop, const Estimate& estimate, FunctionRef<void(int, Estimate&)> visit) const;

  int line_;
  std::optional<SkewedTiles> skew_;
  std::vector<TileAxis> axes_;
};

}  // namespace weft
