// Compiles a dense layer from C++ expressions and a function from text, and calls both.
#include <weft/weft.h>

#include <iostream>

int main() {
  auto dense = weft::jit({weft::f32({weft::dynamic, 64}), weft::f32({64, 10}), weft::f32({10})},
                         [](auto x, auto w, auto b) { return max(matmul(x, w) + b, 0); });
  std::vector<float> x(192, 1.0F), w(640, 0.5F), b(10, -2.0F);
  weft::Array y = dense(x, w, b);  // 3 x 10; the vectors are not copied
  std::cout << dense.source() << y.str() << '\n';

  weft::Kernel twice = weft::compile(R"(
    func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = array.add %x, %x
      return %y : tensor<?xf32>
    })");
  std::vector<float> doubled(b.size());
  twice.callInto({doubled}, {b});

  try {
    twice(y);
  } catch (const weft::Error& error) {
    std::cout << error.what() << '\n';  // main.cpp:23:1: error: the argument %x is tensor<?xf32>, but ...
  }
  return y.elements<float>()[29] == 30 && doubled[9] == -4 ? 0 : 1;
}
