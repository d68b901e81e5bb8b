#include "tools/program/explain/tile_picture.h"

#include <array>
#include <cmath>
#include <set>

#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kMostShares = 1024;
constexpr int64_t kKeysInRow = 8;
constexpr double kMargin = 26;
constexpr double kGap = 9;
// Okabe and Ito's colours, which stay apart under the usual kinds of colour blindness.
constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                 "#56b4e9", "#d55e00", "#f0e442", "#8c6bb1"};
constexpr const char* kNoColour = "#9aa4b2";

struct Band {
  int64_t first;
  int64_t size;
  int64_t owner;  // -1 if unknown
  double position = 0;
  double width = 0;
};

// Of a long axis a few evenly spaced runs show, which keeps both a cycle and blocks visible.
Ints tilesToShow(int64_t numTiles) {
  constexpr int64_t kRuns = 4;
  constexpr int64_t kRunLength = 8;
  if (numTiles <= (kRuns + 1) * kRunLength) return iota(numTiles);
  Ints tiles;
  for (int64_t run = 0; run < kRuns; ++run) {
    const int64_t first = run + 1 == kRuns ? numTiles - kRunLength : (numTiles - kRunLength) / (kRuns - 1) * run;
    for (int64_t offset : iota(kRunLength)) tiles.push_back(first + offset);
  }
  return tiles;
}

std::vector<Band> bandsOf(const TileAxis& axis, double length) {
  std::vector<Band> bands;
  double total = 0;
  for (int64_t tile : tilesToShow(axis.numTiles())) {
    const int64_t first = axis.lower + tile * axis.tile;
    const auto owner = std::ranges::find_if(axis.shares, [&](const TileAxis::Share& share) {
      return first >= share.lower && first < share.upper && floorMod(first - share.lower, share.step) == 0;
    });
    const bool isUnknown = !axis.shares.empty() && owner == axis.shares.end();
    bands.push_back({first, std::min(axis.tile, axis.upper - first), isUnknown ? -1 : owner - axis.shares.begin()});
    total += static_cast<double>(bands.back().size);
  }
  double position = kMargin;
  for (size_t at = 0; at < bands.size(); ++at) {
    if (at > 0 && bands[at].first != bands[at - 1].first + bands[at - 1].size) position += kGap;
    bands[at].position = position;
    position += bands[at].width = std::max(2.5, length * static_cast<double>(bands[at].size) / total);
  }
  return bands;
}

std::string labelOf(const TileAxis& axis) {
  return str("{}: {} to {} in tiles of {}", axis.name, axis.lower, axis.upper, axis.tile);
}

// More processors than those colours get hues of their own, each far from that of the next.
std::string colourOf(int64_t processor, int64_t numProcessors) {
  if (numProcessors <= count(kColours)) return kColours[processor];
  return str("hsl({:.1f},70%,{}%)", std::fmod(137.508 * static_cast<double>(processor), 360), 38 + processor % 3 * 14);
}

std::string text(double x, double y, std::string_view content, std::string_view more = {}) {
  return str("<text x=\"{:.0f}\" y=\"{:.0f}\" fill=\"#7d8694\"{}>{}</text>\n", x, y, more, content);
}

}  // namespace

int64_t TileAxis::numTiles() const {
  const auto length = checkedAdd(upper, wrappingMultiply(lower, -1));
  return length && tile > 0 ? std::max<int64_t>(ceilDiv(*length, tile), 0) : 0;
}

TilePicture::TilePicture(Loop loop, Estimate estimate) : line_(loop.op()->location().lineOfText()) {
  for (int dim = 0; dim < loop.rank(); ++dim) {
    // A value's name holds nothing that XML treats specially.
    const std::string name = std::string(loop.variable(dim).nameOr(str("loop {}", dim)));
    axes_.push_back({name, estimate(loop.lower(dim)), estimate(loop.upper(dim)), estimate(loop.step(dim))});
  }
}

void TilePicture::addProcessors(Loop loop, Estimate estimate) {
  const ValueMap<int64_t> given = estimate.numbers;
  for (int dim = 0; dim < loop.rank(); ++dim) {
    const auto [grid, position] = findGrid(loop.op(), loop.distribution(dim));
    const int64_t processors = grid ? std::min(estimate(grid->operand(position)), kMostShares) : 0;
    for (estimate.processor = 0; estimate.processor < processors; ++estimate.processor) {
      estimate.numbers = given;
      axes_[dim].shares.push_back({estimate(loop.lower(dim)), estimate(loop.upper(dim)), estimate(loop.step(dim))});
    }
  }
}

bool TilePicture::isDistributed() const {
  return anyOf(axes_, [](const TileAxis& axis) { return !axis.shares.empty(); });
}

bool TilePicture::showsSameTiles(const TilePicture& other) const {
  return line_ == other.line_ && mapped(axes_, labelOf) == mapped(other.axes_, labelOf);
}

std::string TilePicture::caption() const {
  const auto describeAxis = [](const TileAxis& axis) {
    const int64_t rest = floorMod(wrappingAdd(axis.upper, wrappingMultiply(axis.lower, -1)), axis.tile);
    return labelOf(axis) + (rest > 0 && axis.numTiles() > 1 ? str(", the last of {}", rest) : "") +
           (axis.shares.empty() ? "" : ", over " + counted(count(axis.shares), "processor"));
  };
  return join(mapped(axes_, describeAxis), "; ") +
         (axes_.size() > 2 ? ". The picture shows two of these, at the first tile of the others." : "");
}

std::string TilePicture::svg() const {
  // The two axes that say the most: distributed ones, and then those with several tiles.
  Ints shown = iota(count(axes_));
  while (shown.size() > 2) {
    const auto interest = [&](int64_t at) { return std::pair(axes_[at].shares.size() > 1, axes_[at].numTiles() > 1); };
    shown.erase(std::ranges::min_element(shown.rbegin(), shown.rend(), {}, interest).base() - 1);
  }
  const bool isStrip = shown.size() == 1;
  const TileAxis down = isStrip ? TileAxis{"", 0, 1, 1} : axes_[shown.front()];
  const TileAxis& across = axes_[shown.back()];
  const auto [rows, columns] = std::pair(bandsOf(down, isStrip ? 48 : 240), bandsOf(across, 360));
  if (rows.empty() || columns.empty()) return {};

  // Processors are numbered through the whole grid, row by row. The first tile of any other axis is processor 0's.
  const auto processorsFrom = [&](int64_t first) {
    int64_t number = 1;
    for (int64_t at = first; at < count(axes_); ++at) number *= std::max(count(axes_[at].shares), 1);
    return number;
  };
  std::set<int64_t> owners;
  std::string shapes = text(kMargin, 17, labelOf(across));
  if (!isStrip) shapes += text(-kMargin, 17, labelOf(down), " transform=\"rotate(-90)\" text-anchor=\"end\"");
  for (const Band& row : rows) {
    for (const Band& column : columns) {
      const bool hasOwner = isDistributed() && row.owner >= 0 && column.owner >= 0;
      const int64_t owner =
          row.owner * processorsFrom(shown.front() + 1) + column.owner * processorsFrom(shown.back() + 1);
      if (hasOwner) owners.insert(owner);
      const bool isRagged =
          (row.size < down.tile && rows.size() > 1) || (column.size < across.tile && columns.size() > 1);
      shapes +=
          str("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"{}><title>from "
              "{}{}{}</title></rect>\n",
              column.position, row.position, column.width - 1, row.width - 1,
              hasOwner ? colourOf(owner, processorsFrom(0)) : kNoColour, isRagged ? " fill-opacity=\"0.55\"" : "",
              isStrip ? "" : str("{}, ", row.first), column.first, hasOwner ? str(" on processor {}", owner) : "");
    }
  }
  double bottom = rows.back().position + rows.back().width + 8;
  if (!owners.empty()) shapes += text(kMargin, bottom + 11, "processor");
  for (int64_t key = 0; const int64_t owner : owners) {
    const double x = kMargin + 66 + 36 * static_cast<double>(key % kKeysInRow);
    if (key++ % kKeysInRow == 0) bottom += 20;
    shapes += str("<rect x=\"{:.0f}\" y=\"{:.0f}\" width=\"12\" height=\"12\" fill=\"{}\"/>\n", x, bottom - 19,
                  colourOf(owner, processorsFrom(0)));
    shapes += text(x + 16, bottom - 9, std::to_string(owner));
  }
  return str(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0:.0f} {1:.0f}\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"12\">\n{2}</svg>\n",
      columns.back().position + columns.back().width + 8, bottom, shapes);
}

}  // namespace weft
