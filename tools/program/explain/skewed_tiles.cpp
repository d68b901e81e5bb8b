// Pictures of wavefronts, and of tiles across time steps. They show the order of the tiles and their owners, but not
// their proportions.
#include <array>

#include "ir/support.h"
#include "tools/program/explain/svg.h"
#include "tools/program/explain/tile_picture.h"

namespace weft {
namespace {

constexpr int64_t kMostTilesOfWave = 8;
constexpr double kSide = 40;

/// A tile between two heights, with its left and right ends at the upper and at the lower one.
struct Trapezoid {
  double top;
  std::array<double, 2> upper;
  std::array<double, 2> lower;
};

// Each row starts a little further left than the one above it.
Trapezoid tileOfWave(int64_t wave, int64_t block, double slant) {
  const double left = kSide * static_cast<double>(wave - block) - slant * static_cast<double>(block);
  return {kSide * static_cast<double>(block), {left, left + kSide}, {left - slant, left + kSide - slant}};
}

// A band shrinks from step to step, and the gap at its start grows.
Trapezoid tileOfPhase(int64_t phase, int64_t band, double slant) {
  const double left = 2 * kSide * static_cast<double>(band);
  const double right = phase == 0 ? left + 2 * kSide : left;
  if (phase > 0) slant = -slant;
  return {0, {left, right}, {left + slant, right - slant}};
}

}  // namespace

std::string SkewedTiles::caption() const {
  return diagonals > 0 ? str("The first waves of skewed tiles of {} rows x {} diagonals. A number is a tile's wave, "
                             "whose tiles run side by side. Not to scale.",
                             height, diagonals)
                       : str("A block of {} time steps, each {} behind the last. The bands of phase 0 run side by "
                             "side, and then the gaps of phase 1. Not to scale.",
                             height, counted(lag, "row"));
}

std::string SkewedTiles::svg(const std::vector<TileAxis>& waves) const {
  const bool isWavefront = diagonals > 0;
  const double slant = lag == 0      ? 0
                       : isWavefront ? std::min(kSide, kSide * static_cast<double>(lag) * static_cast<double>(height) /
                                                           static_cast<double>(diagonals))
                                     : kSide / 2;
  int64_t numProcessors = 0;
  for (const TileAxis& wave : waves) numProcessors = std::max<int64_t>(numProcessors, count(wave.shares));
  std::set<int64_t> owners;
  std::string tiles;
  double right = 9 * kSide;
  double bottom = 2 * kSide;
  for (int64_t wave = 0; wave < count(waves); ++wave) {
    const TileAxis& axis = waves[wave];
    for (const int64_t tile : iota(std::min(axis.numTiles(), kMostTilesOfWave))) {
      const int64_t first = axis.lower + tile * axis.tile;
      const int64_t owner = axis.shares.empty() ? -1 : axis.ownerOf(first);
      const auto [top, upper, lower] = isWavefront ? tileOfWave(wave, first, slant) : tileOfPhase(wave, tile, slant);
      const double end = top + (isWavefront ? kSide : 2 * kSide);
      if (owner >= 0) owners.insert(owner);
      tiles +=
          str("<polygon points=\"{:.0f},{:.0f} {:.0f},{:.0f} {:.0f},{:.0f} {:.0f},{:.0f}\" fill=\"{}\" "
              "stroke=\"#fff\"><title>{} {}, from {} {}{}</title></polygon>\n"
              "<text x=\"{:.0f}\" y=\"{:.0f}\" text-anchor=\"middle\">{}</text>\n",
              upper[0], top, upper[1], top, lower[1], end, lower[0], end,
              owner >= 0 ? colourOf(owner, numProcessors) : kNoColour, isWavefront ? "wave" : "phase", wave,
              isWavefront ? "block" : "row", first, owner >= 0 ? str(" on processor {}", owner) : "",
              (std::max(0.0, lower[0]) + lower[1]) / 2 + 2, end - 8, wave);
      right = std::max(right, upper[1]);
      bottom = std::max(bottom, end);
    }
  }
  // The inner picture cuts off what lies before the first column.
  const std::string shapes =
      svgText(kMargin, 17, isWavefront ? "columns" : "rows") +
      svgText(-kMargin, 17, isWavefront ? "rows" : "steps", " transform=\"rotate(-90)\" text-anchor=\"end\"") +
      str("<svg x=\"{0}\" y=\"{0}\">\n{1}</svg>\n", kMargin, tiles);
  return framed(shapes, kMargin + right, kMargin + bottom, owners, numProcessors);
}

}  // namespace weft
