// filter FILE: prints what the filter makes of a click.
#include <fstream>
#include <iostream>
#include <iterator>

#include "filter.h"

int main(int argc, char** argv) try {
  std::ifstream file(argc == 2 ? argv[1] : "");
  if (!file) throw std::runtime_error("usage: filter FILE");
  const weft::Kernel kernel = filter::compile({std::istreambuf_iterator<char>(file), {}}, argv[1]);
  const std::vector<float> click = {1, 0, 0, 0, 0, 0};
  std::cout << kernel(click).str() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
