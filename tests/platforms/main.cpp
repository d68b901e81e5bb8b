// Reads the three digits of examples/digits, with nothing of the C library. The status is 0 if all are right.
#include "digits.h"

namespace {

constexpr int kWhite = 16;
constexpr int kDigits[] = {2, 5, 7};
constexpr unsigned char kImages[][WEFT_DIGITS_INK_SIZE] = {
    {16, 16, 9,  2,  5,  15, 16, 16, 16, 10, 1,  10, 9,  6,  16, 16, 16, 5,  9,  16, 14, 4,
     16, 16, 16, 11, 12, 16, 15, 4,  16, 16, 16, 16, 16, 16, 13, 7,  16, 16, 16, 16, 16, 16,
     5,  13, 16, 16, 16, 16, 16, 7,  3,  14, 13, 16, 16, 16, 9,  0,  0,  0,  0,  10},
    {16, 16, 7,  0,  0,  0,  12, 16, 16, 16, 8,  0,  11, 12, 16, 16, 16, 15, 1,  7,  16, 16,
     16, 16, 16, 7,  1,  8,  9,  13, 16, 16, 16, 13, 4,  4,  2,  0,  11, 16, 16, 16, 16, 16,
     15, 5,  4,  16, 16, 16, 15, 14, 15, 5,  6,  16, 16, 16, 7,  0,  0,  0,  12, 16},
    {16, 16, 14, 3,  0,  8,  16, 16, 16, 16, 3,  9,  9,  3,  16, 16, 16, 15, 9,  16, 9,  3,
     14, 16, 16, 16, 15, 6,  0,  0,  3,  16, 16, 16, 10, 3,  0,  14, 16, 16, 16, 16, 15, 11,
     5,  16, 16, 16, 16, 16, 16, 4,  12, 16, 16, 16, 16, 16, 14, 2,  16, 16, 16, 16}};

int read(const float* ink, float* chances) {
#ifdef WEFT_DIGITS_WORKSPACE_BYTES
  static char workspace[WEFT_DIGITS_WORKSPACE_BYTES];
  return weft_digits(workspace, sizeof workspace, ink, chances);
#else
  return weft_digits(ink, chances);
#endif
}

}  // namespace

int main() {
  for (int image = 0; image < 3; ++image) {
    float ink[WEFT_DIGITS_INK_SIZE];
    for (int at = 0; at < WEFT_DIGITS_INK_SIZE; ++at) ink[at] = 1 - static_cast<float>(kImages[image][at]) / kWhite;
    float chances[WEFT_DIGITS_CHANCES_SIZE];
    if (read(ink, chances) != WEFT_OK || !(chances[kDigits[image]] > 0.9F)) return 1 + image;
  }
  return 0;
}
