#include "tools/program/explain/tile_picture.h"

#include "ir/dialects/weft.h"
#include "ir/support.h"
#include "tools/program/explain/svg.h"

namespace weft {
namespace {

constexpr int64_t kMostShares = 1024;
constexpr int64_t kMostWaves = 10;
constexpr double kGap = 9;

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
    bands.push_back({first, std::min(axis.tile, axis.upper - first), axis.ownerOf(first)});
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

}  // namespace

int64_t TileAxis::numTiles() const {
  const auto length = checkedAdd(upper, wrappingMultiply(lower, -1));
  return length && tile > 0 ? std::max<int64_t>(ceilDiv(*length, tile), 0) : 0;
}

int64_t TileAxis::ownerOf(int64_t first) const {
  const auto owner = std::ranges::find_if(shares, [&](const Share& share) {
    return first >= share.lower && first < share.upper && floorMod(first - share.lower, share.step) == 0;
  });
  return !shares.empty() && owner == shares.end() ? -1 : owner - shares.begin();
}

TilePicture::TilePicture(Loop loop, const Estimate& estimate) : line_(loop.op()->location().lineOfText()) {
  if (const Ints skew = loop.op()->attr(kSkew).ints(); skew.size() == 3 && loop.rank() == 1)
    skew_ = {skew[0], skew[1], skew[2]};
  forEachAxis(loop, estimate, [&](int dim, Estimate& numbers) {
    // A value's name holds nothing that XML treats specially.
    const std::string name = std::string(loop.variable(dim).nameOr(str("loop {}", dim)));
    axes_.push_back({name, numbers(loop.lower(dim)), numbers(loop.upper(dim)), numbers(loop.step(dim))});
  });
}

void TilePicture::forEachAxis(Loop loop, const Estimate& estimate, FunctionRef<void(int, Estimate&)> visit) const {
  Op* around = skew_ ? loop.op()->enclosing("scf.for") : nullptr;
  const bool hasWaves = around && contains(Strings{"wave", "phase"}, Loop(around).variable().name());
  const int64_t numAxes = hasWaves ? std::min(Estimate(estimate)(Loop(around).upper()), kMostWaves) : loop.rank();
  for (int at = 0; at < std::max<int64_t>(numAxes, hasWaves ? 1 : 0); ++at) {
    Estimate numbers = estimate;
    if (hasWaves) numbers.numbers[Loop(around).variable()] = at;
    visit(hasWaves ? 0 : at, numbers);
  }
}

void TilePicture::addProcessors(Loop loop, const Estimate& estimate) {
  auto axis = axes_.begin();
  forEachAxis(loop, estimate, [&](int dim, const Estimate& given) {
    const auto [grid, position] = findGrid(loop.op(), loop.distribution(dim));
    const int64_t processors = grid ? std::min(Estimate(given)(grid->operand(position)), kMostShares) : 0;
    for (int64_t processor = 0; processor < processors; ++processor) {
      Estimate own = given;
      own.processor = processor;
      axis->shares.push_back({own(loop.lower(dim)), own(loop.upper(dim)), own(loop.step(dim))});
    }
    ++axis;
  });
}

bool TilePicture::isDistributed() const {
  return anyOf(axes_, [](const TileAxis& axis) { return !axis.shares.empty(); });
}

bool TilePicture::showsSameTiles(const TilePicture& other) const {
  return line_ == other.line_ && mapped(axes_, labelOf) == mapped(other.axes_, labelOf);
}

std::string TilePicture::caption() const {
  if (skew_) return skew_->caption();
  const auto describeAxis = [](const TileAxis& axis) {
    const int64_t rest = floorMod(wrappingAdd(axis.upper, wrappingMultiply(axis.lower, -1)), axis.tile);
    return labelOf(axis) + (rest > 0 && axis.numTiles() > 1 ? str(", the last of {}", rest) : "") +
           (axis.shares.empty() ? "" : ", over " + counted(count(axis.shares), "processor"));
  };
  return join(mapped(axes_, describeAxis), "; ") +
         (axes_.size() > 2 ? ". The picture shows two of these, at the first tile of the others." : "");
}

std::string TilePicture::svg() const {
  if (skew_) return skew_->svg(axes_);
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
  std::string shapes = svgText(kMargin, 17, labelOf(across));
  if (!isStrip) shapes += svgText(-kMargin, 17, labelOf(down), " transform=\"rotate(-90)\" text-anchor=\"end\"");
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
  return framed(shapes, columns.back().position + columns.back().width, rows.back().position + rows.back().width,
                owners, processorsFrom(0));
}

}  // namespace weft
