#include <dnnl.hpp>
#include <string>
#include <unordered_map>

#include "peers/native.h"

namespace {

dnnl::memory::desc layoutOf(Matrix matrix) {
  return {{matrix.rows, matrix.columns}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::ab};
}

dnnl::matmul::primitive_desc describeMatmul(Matrix a, Matrix b, Matrix c, const dnnl::engine& engine) {
#if DNNL_VERSION_MAJOR >= 3
  return {engine, layoutOf(a), layoutOf(b), layoutOf(c)};
#else
  return {dnnl::matmul::desc(layoutOf(a), layoutOf(b), layoutOf(c)), engine};
#endif
}

}  // namespace

extern "C" {

const char* version() {
  const dnnl::version_t& number = *dnnl::version();
  static const std::string text =
      std::to_string(number.major) + "." + std::to_string(number.minor) + "." + std::to_string(number.patch);
  return text.c_str();
}

Call matmul_f32(Matrix a, Matrix b, Matrix c) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto memoryOf = [&](Matrix matrix) { return dnnl::memory(layoutOf(matrix), engine, matrix.data); };
  const std::unordered_map<int, dnnl::memory> operands = {
      {DNNL_ARG_SRC, memoryOf(a)}, {DNNL_ARG_WEIGHTS, memoryOf(b)}, {DNNL_ARG_DST, memoryOf(c)}};
  const dnnl::matmul matmul(describeMatmul(a, b, c, engine));
  return callOf([engine, operands, matmul, stream = dnnl::stream(engine)]() mutable {
    matmul.execute(stream, operands);
    stream.wait();
  });
}

}  // extern "C"
