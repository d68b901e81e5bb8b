// sharpen IN.ppm OUT.ppm [AMOUNT]: an unsharp mask for PGM and PPM images. The kernel is ../generated/sharpen.mlir.
#include <algorithm>
#include <iostream>

#include "../netpbm.h"
#include "sharpen_colour.h"
#include "sharpen_grey.h"

int main(int argc, char** argv) try {
  char* end = nullptr;
  const float amount = argc == 4 ? std::strtof(argv[3], &end) : 1;
  if (argc < 3 || argc > 4 || (end && *end != '\0')) throw std::runtime_error("usage: sharpen IN.ppm OUT.ppm [AMOUNT]");
  const Image image = readImage(argv[1]);
  Image sharp = image;
  const auto kernel = image.channels == 1 ? sharpen_grey : sharpen_colour;
  if (kernel(image.samples.data(), image.height, image.width, amount, sharp.samples.data()) != WEFT_OK)
    throw std::runtime_error(image.channels == 1 ? sharpen_grey_error() : sharpen_colour_error());
  for (uint8_t& sample : sharp.samples) sample = std::min(sample, static_cast<uint8_t>(sharp.white));
  writeImage(argv[2], sharp);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
