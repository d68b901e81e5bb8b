// Binary PGM and PPM images with one byte for each sample.
#pragma once

#include <cstdint>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

struct Image {
  int64_t height = 0;
  int64_t width = 0;
  /// 1 for grey, 3 for colour.
  int64_t channels = 0;
  /// The value of white.
  int64_t white = 0;
  std::vector<uint8_t> samples;
};

inline Image readImage(const std::string& path) {
  constexpr int64_t kLongestSide = 1 << 16;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::string magic;
  file >> magic;
  Image image;
  image.channels = magic == "P5" ? 1 : magic == "P6" ? 3 : 0;
  for (int64_t* number : {&image.width, &image.height, &image.white}) {
    while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    file >> *number;
    if (image.channels == 0 || *number < 1 || *number > kLongestSide)
      throw std::runtime_error(path + " is not a binary PGM or PPM image");
  }
  if (image.white > 255) throw std::runtime_error(path + " has more than 8 bits for each sample");
  image.samples.assign(std::istreambuf_iterator<char>(file.ignore()), {});
  const auto size = static_cast<size_t>(image.height * image.width * image.channels);
  if (image.samples.size() < size) throw std::runtime_error(path + " is cut short");
  image.samples.resize(size);
  return image;
}

inline void writeImage(const std::string& path, const Image& image) {
  std::ofstream file(path, std::ios::binary);
  file << (image.channels == 1 ? "P5\n" : "P6\n") << image.width << ' ' << image.height << '\n' << image.white << '\n';
  file.write(reinterpret_cast<const char*>(image.samples.data()), static_cast<std::streamsize>(image.samples.size()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}
