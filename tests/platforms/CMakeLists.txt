# The digit reader in a cross build. `check` builds it with each toolchain file of this folder.
cmake_minimum_required(VERSION 3.21)
project(platforms CXX)
include(../../tools/cmake/weft_add_kernel.cmake)
add_compile_options(-Wall -Wextra -Werror)

if(ONLY_COMPILES)
  add_library(digits OBJECT main.cpp)
else()
  add_executable(digits main.cpp ${START_UP})
  enable_testing()
  add_test(NAME digits COMMAND digits)
endif()
weft_add_kernel(digits ../../examples/digits/digits.onnx SHAPE ink=1x1x8x8 ${KERNEL_OPTIONS})
