#include <cblas.h>

#include "peers/native.h"

extern "C" {

// This names the processor whose kernels OpenBLAS chose.
const char* version() { return openblas_get_config(); }

Call matmul_f32(Matrix a, Matrix b, Matrix c) {
  return callOf([=] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, a.columns, 1, a.f32(), a.columns, b.f32(),
                b.columns, 0, c.f32(), c.columns);
  });
}

Call matmul_f64(Matrix a, Matrix b, Matrix c) {
  return callOf([=] {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, a.columns, 1, a.f64(), a.columns, b.f64(),
                b.columns, 0, c.f64(), c.columns);
  });
}

Call matvec_f32(Matrix a, Matrix x, Matrix y) {
  return callOf([=] {
    cblas_sgemv(CblasRowMajor, CblasNoTrans, a.rows, a.columns, 1, a.f32(), a.columns, x.f32(), 1, 0, y.f32(), 1);
  });
}

Call dot_f32(Matrix x, Matrix y, Matrix result) {
  return callOf([=] { *result.f32() = cblas_sdot(x.size(), x.f32(), 1, y.f32(), 1); });
}

}  // extern "C"
