cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A small tensor and loop compiler")

option(WEFT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_BUILD_FUZZERS "Build the libFuzzer targets, which need clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/targets.cmake)
include(tools/cmake/weft_add_kernel.cmake)
weft_require(fmt 9 https://github.com/fmtlib/fmt.git 9.1.0)

# Everything else is private. These include each other by relative paths, so they work from any folder.
set(weft_public_headers
    ir/affine.h ir/attribute.h ir/builder.h ir/context.h ir/element_type.h ir/error.h ir/function_ref.h ir/op.h ir/op_def.h ir/scalar.h
    ir/scalar_op.h ir/type.h ir/index.h ir/builders.h ir/text/text.h rewrite/rewrite.h passes/passes.h runtime/array.h runtime/kernel.h
    runtime/tensor.h runtime/weft.h tools/program/command_line.h tools/testing/testing.h)
set(weft_short_headers weft.h=runtime/weft.h cli.h=tools/program/command_line.h testing.h=tools/testing/testing.h)
weft_forward_headers()

# A release build is optimized for size, but for the files that every op of a large program passes through.
file(GLOB hot_sources ir/op.cpp ir/value.cpp ir/verifier.cpp ir/text/scanner.cpp ir/text/op_parser.cpp ir/text/type_parser.cpp
     ir/dialects/arith.cpp rewrite/greedy.cpp passes/cleanup/cse.cpp runtime/interpreter/memory.cpp
     runtime/interpreter/row.cpp runtime/interpreter/totals.cpp runtime/interpreter/number_ops.cpp)
add_library(weft_hot OBJECT ${hot_sources})
weft_compile_library(weft_hot)
set_source_files_properties(${hot_sources} PROPERTIES UNITY_GROUP hot)
target_compile_options(weft_hot PRIVATE $<$<CONFIG:Release>:-O2>)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ir/*.cpp rewrite/*.cpp target/*.cpp passes/*.cpp codegen/*.cpp runtime/*.cpp)
list(REMOVE_ITEM core_sources ${hot_sources})
weft_add_library(weft weft ${core_sources})
target_sources(weft PRIVATE $<TARGET_OBJECTS:weft_hot>)
target_link_libraries(weft PRIVATE ${CMAKE_DL_LIBS})
file(GLOB prelude_files CONFIGURE_DEPENDS codegen/prelude/*.h)
weft_embed(weft codegen/prelude_files.h ${prelude_files})
weft_precompile_headers(weft)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS tools/program/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
weft_add_library(weft_cli cli ${cli_sources})
target_link_libraries(weft_cli PUBLIC weft)
weft_embed_page(weft_cli tools/program/explain)
weft_precompile_headers(weft_cli)

file(GLOB testing_sources CONFIGURE_DEPENDS tools/testing/*.cpp)
weft_add_library(weft_testing testing ${testing_sources})
target_link_libraries(weft_testing PUBLIC weft)

add_executable(weft_program tools/program/main.cpp)
add_executable(weft::program ALIAS weft_program)
weft_compile_privately(weft_program)
target_link_libraries(weft_program PRIVATE weft_cli)
weft_link_small(weft_program)
set_target_properties(weft_program PROPERTIES
    OUTPUT_NAME weft EXPORT_NAME program RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(WEFT_INSTALL)
  include(tools/cmake/install.cmake)
endif()

if(WEFT_BUILD_TESTS)
  weft_require(doctest 2.4.9 https://github.com/doctest/doctest.git v2.4.12)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
