cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A small tensor and loop compiler")

option(WEFT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_IMPORTERS "Read ONNX and DAPHNE" ON)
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
    ir/affine.h ir/attribute.h ir/builder.h ir/builders.h ir/context.h ir/element_type.h ir/error.h ir/function_ref.h
    ir/index.h ir/match.h ir/op.h ir/op_def.h ir/scalar.h ir/scalar_op.h ir/scoped_table.h ir/type.h
    ir/dialects/arith.h ir/dialects/func.h ir/dialects/structured.h ir/dialects/weft_attrs.h
    ir/text/attribute_parser.h ir/text/op_parser.h ir/text/op_printer.h ir/text/scanner.h ir/text/text.h
    rewrite/ir.h rewrite/rewrite.h passes/passes.h runtime/array.h runtime/kernel.h runtime/tensor.h runtime/weft.h
    tools/program/command_line.h tools/testing/testing.h)
set(weft_short_headers ir.h=rewrite/ir.h weft.h=runtime/weft.h cli.h=tools/program/command_line.h
                       testing.h=tools/testing/testing.h)
weft_forward_headers()

file(GLOB_RECURSE ir_sources CONFIGURE_DEPENDS ir/*.cpp rewrite/*.cpp)
weft_add_library(weft_ir ir ${ir_sources})
weft_optimize_for_speed(weft_ir ir/op.cpp ir/value.cpp ir/text/scanner.cpp)
weft_precompile_headers(weft_ir)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS os/*.cpp target/*.cpp passes/*.cpp codegen/*.cpp runtime/*.cpp)
if(WIN32)
  list(FILTER core_sources EXCLUDE REGEX "/os/posix\\.cpp$")
else()
  list(FILTER core_sources EXCLUDE REGEX "/os/windows\\.cpp$")
endif()
if(WEFT_IMPORTERS)
  list(FILTER core_sources EXCLUDE REGEX "/without_importers\\.cpp$")
else()
  list(FILTER core_sources EXCLUDE REGEX "/(onnx/[^/]*|daphne\\.cpp)$")
endif()
weft_add_library(weft weft ${core_sources})
weft_optimize_for_speed(weft runtime/interpreter/memory.cpp runtime/interpreter/row.cpp
                        runtime/interpreter/number_ops.cpp)
target_link_libraries(weft PUBLIC weft_ir PRIVATE ${CMAKE_DL_LIBS})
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
