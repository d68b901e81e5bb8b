// The one reference function that NumPy lacks.

#include <algorithm>
#include <cmath>
#include <cstddef>

extern "C" void erf_float64(double* values, size_t count) {
  std::transform(values, values + count, values, [](double x) { return std::erf(x); });
}

extern "C" void erf_longdouble(long double* values, size_t count) {
  std::transform(values, values + count, values, [](long double x) { return std::erf(x); });
}
