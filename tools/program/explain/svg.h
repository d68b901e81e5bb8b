// What the pictures of tiles have in common: colours, labels and the legend.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace weft {

/// The room for labels, above and left of a picture.
inline constexpr double kMargin = 26;
inline constexpr const char* kNoColour = "#9aa4b2";

std::string colourOf(int64_t processor, int64_t numProcessors);
std::string svgText(double x, double y, std::string_view content, std::string_view more = {});
/// The whole picture: shapes that reach so far, and below them the colour of each owner.
std::string framed(std::string shapes, double right, double bottom, const std::set<int64_t>& owners,
                   int64_t numProcessors);

}  // namespace weft
