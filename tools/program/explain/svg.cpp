#include "tools/program/explain/svg.h"

#include <array>
#include <cmath>

#include "ir/support.h"

namespace weft {
namespace {

constexpr int64_t kKeysInRow = 8;
// Okabe and Ito's colours, which stay apart under the usual kinds of colour blindness.
constexpr std::array kColours = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                 "#56b4e9", "#d55e00", "#f0e442", "#8c6bb1"};

}  // namespace

// More processors than those colours get hues of their own, each far from that of the next.
std::string colourOf(int64_t processor, int64_t numProcessors) {
  if (numProcessors <= count(kColours)) return kColours[processor];
  return str("hsl({:.1f},70%,{}%)", std::fmod(137.508 * static_cast<double>(processor), 360), 38 + processor % 3 * 14);
}

std::string svgText(double x, double y, std::string_view content, std::string_view more) {
  return str("<text x=\"{:.0f}\" y=\"{:.0f}\" fill=\"#7d8694\"{}>{}</text>\n", x, y, more, content);
}

std::string framed(std::string shapes, double right, double bottom, const std::set<int64_t>& owners,
                   int64_t numProcessors) {
  bottom += 8;
  if (!owners.empty()) shapes += svgText(kMargin, bottom + 11, "processor");
  for (int64_t key = 0; const int64_t owner : owners) {
    const double x = kMargin + 66 + 36 * static_cast<double>(key % kKeysInRow);
    if (key++ % kKeysInRow == 0) bottom += 20;
    shapes += str("<rect x=\"{:.0f}\" y=\"{:.0f}\" width=\"12\" height=\"12\" fill=\"{}\"/>\n", x, bottom - 19,
                  colourOf(owner, numProcessors));
    shapes += svgText(x + 16, bottom - 9, std::to_string(owner));
  }
  return str(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0:.0f} {1:.0f}\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"12\">\n{2}</svg>\n",
      right + 8, bottom, shapes);
}

}  // namespace weft
