#include <libxsmm.h>

#include <string>

#include "peers/native.h"

extern "C" {

const char* version() {
  libxsmm_init();
  static const std::string text = std::string(LIBXSMM_VERSION ", generating code for ") + libxsmm_get_target_arch();
  return text.c_str();
}

// The timing loop calls the generated kernel directly, as it does weft's.
Call matmul_f32(Matrix a, Matrix b, Matrix c) {
  const float alpha = 1, beta = 0;
  const int flags = LIBXSMM_GEMM_FLAG_NONE, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  // libxsmm is column-major, so it computes the transpose: C' = B' A'.
  const libxsmm_smmfunction kernel =
      libxsmm_smmdispatch(c.columns, c.rows, a.columns, nullptr, nullptr, nullptr, &alpha, &beta, &flags, &prefetch);
  const auto address = [](Matrix matrix) { return reinterpret_cast<intptr_t>(matrix.data); };
  return {reinterpret_cast<void (*)()>(kernel), 3, {address(b), address(a), address(c)}};
}

}  // extern "C"
