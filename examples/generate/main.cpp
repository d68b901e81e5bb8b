// generate MODEL.onnx COUNT TOKEN...: continues a prompt of token numbers with the likeliest tokens.
#include <iostream>
#include <sstream>

#include "generate.h"

namespace {

int64_t wholeNumber(const std::string& word) {
  std::istringstream stream(word);
  int64_t number = 0;
  if (!(stream >> number) || !stream.eof() || number < 0) throw std::runtime_error(word + " is not a whole number");
  return number;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("usage: generate MODEL.onnx COUNT TOKEN...");
  const int64_t count = wholeNumber(argv[2]);
  std::vector<int64_t> prompt;
  for (int at = 3; at < argc; ++at) prompt.push_back(wholeNumber(argv[at]));
  for (const int64_t token : generate(loadDecoder(argv[1], 2048), prompt, count)) std::cout << token << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
