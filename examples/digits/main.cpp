// digits IMAGE.pgm...: reads a handwritten digit from each image of 8 x 8 grey pixels.
#include <algorithm>
#include <array>
#include <iostream>

#include "../netpbm.h"
#include "digits.h"

namespace {

// How much ink each pixel has, from 0 to 1.
std::vector<float> readInk(const std::string& path) {
  const Image image = readImage(path);
  if (image.height != 8 || image.width != 8 || image.channels != 1)
    throw std::runtime_error(path + " is not a grey image of 8 x 8 pixels");
  std::vector<float> ink(image.samples.begin(), image.samples.end());
  for (float& pixel : ink) pixel = 1 - pixel / static_cast<float>(image.white);
  return ink;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: digits IMAGE.pgm...");
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::vector<float> ink = readInk(path);
    std::array<float, 10> chances{};
    if (weft_digits(ink.data(), chances.data()) != WEFT_OK) throw std::runtime_error(weft_digits_error());
    std::cout << path << ": " << std::ranges::max_element(chances) - chances.begin() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
