# A project outside weft's tree. check_package builds it against the installed package, and against a git URL.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft REQUIRED)
endif()

add_executable(tool jit/main.cpp)
target_link_libraries(tool PRIVATE weft::weft)

add_executable(app ahead_of_time/main.cpp)
weft_add_kernel(app ahead_of_time/twice.mlir)

add_executable(rewrite pattern/main.cpp)
target_link_libraries(rewrite PRIVATE weft::ir)
target_compile_options(rewrite PRIVATE -O2)
target_link_options(rewrite PRIVATE LINKER:--gc-sections -s)

add_executable(my_weft extending/main.cpp)
target_link_libraries(my_weft PRIVATE weft::cli)

find_package(doctest REQUIRED)
add_executable(my_tests testing/main.cpp)
target_link_libraries(my_tests PRIVATE weft::testing doctest::doctest)

if(TARGET weft_tests)
  message(FATAL_ERROR "weft's own tests are built for its embedder")
endif()
