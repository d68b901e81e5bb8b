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
};

class TilePicture {
 public:
  /// For a loop that is not distributed yet.
  TilePicture(Loop loop, Estimate estimate);
  /// Adds who runs each tile, now that the loop is distributed.
  void addProcessors(Loop loop, Estimate estimate);

  int line() const { return line_; }
  bool isDistributed() const;
  bool showsSameTiles(const TilePicture& other) const;
  std::string caption() const;
  std::string svg() const;

 private:
  int line_;
  std::vector<TileAxis> axes_;
};

}  // namespace weft
