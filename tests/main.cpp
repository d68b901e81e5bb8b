#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // Kernels are built by the compiler that built the tests, and stay out of the user's cache.
  setenv("WEFT_CXX", WEFT_TEST_CXX, 0);
  setenv("WEFT_CACHE_DIR", WEFT_TEST_CACHE, 1);
  return doctest::Context(argc, argv).run();
}
