# Tests take longer to compile than to run.
function(weft_add_test_program target)
  add_executable(${target} ${ARGN})
  weft_compile_privately(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE weft_generators)
endfunction()

file(GLOB generator_sources CONFIGURE_DEPENDS generators/*.cpp)
add_library(weft_generators STATIC ${generator_sources})
weft_compile_privately(weft_generators)
target_compile_options(weft_generators PRIVATE -O0)
target_link_libraries(weft_generators PUBLIC weft_testing)

set(suites ir rewrite passes codegen runtime tools project)
list(TRANSFORM suites APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp ${patterns})
weft_add_test_program(weft_tests ${test_sources})
target_link_libraries(weft_tests PRIVATE doctest::doctest)
target_compile_definitions(weft_tests PRIVATE
    WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WEFT_PROGRAM="$<TARGET_FILE:weft_program>"
    WEFT_TEST_CACHE="${PROJECT_BINARY_DIR}/cache" WEFT_TEST_CXX="${CMAKE_CXX_COMPILER}")
weft_precompile_headers(weft_tests)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
add_dependencies(weft_tests weft_program)

# A test for each file, so that ctest can run the long ones side by side.
file(GLOB test_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*_test.cpp)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "(.*)/(.*)_test.cpp" "\\1.\\2" suite ${file})
  add_test(NAME ${suite} COMMAND weft_tests --source-file=*/tests/${file})
  set_tests_properties(${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
# Under the sanitizers these take minutes, so `tools/slow-checks heavy` runs them there.
set_tests_properties(passes.attention passes.random passes.rows passes.stencils passes.winograd PROPERTIES LABELS heavy)

weft_add_test_program(weft_soak fuzz/soak.cpp)

if(WEFT_BUILD_FUZZERS)
  foreach(fuzzer text_fuzzer npy_fuzzer onnx_fuzzer)
    weft_add_test_program(weft_${fuzzer} fuzz/${fuzzer}.cpp)
    target_link_options(weft_${fuzzer} PRIVATE -fsanitize=fuzzer)
  endforeach()
  target_sources(weft_text_fuzzer PRIVATE fuzz/token_mutator.cpp)
endif()

foreach(platform cortex-m macos microsoft wasm)
  add_test(NAME platform.${platform} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/platforms/check ${platform} $<TARGET_FILE:weft_program>)
  set_tests_properties(platform.${platform} PROPERTIES LABELS package)
endforeach()

if(WEFT_INSTALL)
  add_test(NAME package.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check_package installed ${PROJECT_BINARY_DIR})
  set_tests_properties(package.installed PROPERTIES LABELS package)
endif()
