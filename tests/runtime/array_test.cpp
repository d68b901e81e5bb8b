#include "tests/support.h"

namespace weft::testing {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0') +
         header + data;
}

TEST_CASE("every element type survives a .npy file") {
  for (int type = 0; type <= static_cast<int>(DType::F64); ++type) {
    for (const Shape& shape : {Shape{}, Shape{0, 2}, Shape{5}, Shape{2, 3}}) {
      const Array array = randomArguments({{"", Parameter::Kind::Tensor, static_cast<DType>(type), shape}}, 0)[0];
      CHECK(matches(parseNpy(toNpy(array), "file"), array));
    }
  }
}

TEST_CASE("later versions, Fortran order and big-endian bytes are read") {
  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::string data = "\0\1\0\4\0\2\0\5\0\3\1\0"s;
  for (const char version : {'\1', '\2', '\3'})
    CHECK(matches(parseNpy(npy(header, data, version), "file"), Array::of<int16_t>({2, 3}, {1, 2, 3, 4, 5, 256})));
}

TEST_CASE("a bad .npy file is an error that names it") {
  const auto header = [](const std::string& type, const std::string& shape) {
    return str("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
  };
  const Strings files = {"",
                         "1,2,3\n",
                         npy(header("<f4", "2,"), "1234567"),
                         npy(header("<c8", "1,"), "12345678"),
                         npy(header("<f4", "-1,"), ""),
                         npy(header("<f8", "99999999999, 99999999999"), ""),
                         npy("{'descr': '<f4'", "")};
  for (const std::string& bytes : files) CHECK(failsWith([&] { parseNpy(bytes, "bad.npy"); }, "bad.npy"));
}

TEST_CASE("arrays print as NumPy prints them") {
  CHECK(Array::of<int32_t>({2, 2}, {1, -20, 3, 4}).str() == "[[  1 -20]\n [  3   4]]");
  CHECK(Array(DType::U8, {2000}).str() == "[0 0 0 ... 0 0 0]");
}

TEST_CASE("a view shares the caller's memory, and a const one is not written") {
  std::vector<float> memory = {1, 2};
  Array::view(memory.data(), {2}).elements<float>()[1] = 5;
  CHECK(memory[1] == 5);
  CHECK_THROWS_AS(Array::view(std::as_const(memory).data(), {2}).elements<float>(), Error);
  CHECK_THROWS_AS(Array::view(memory.data(), {2}).elements<double>(), Error);
}

}  // namespace
}  // namespace weft::testing
