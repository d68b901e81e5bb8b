# The examples see only the public headers, as an embedder does.
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${WEFT_WERROR}>:-Werror>)

function(add_example_test name expected)
  add_test(NAME example.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES
      ENVIRONMENT "WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;WEFT_CXX=${CMAKE_CXX_COMPILER}")
  if(expected)
    set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
  endif()
endfunction()

add_executable(jit jit/main.cpp)
target_link_libraries(jit PRIVATE weft::weft)
add_example_test(jit "" jit)

add_executable(app ahead_of_time/main.cpp)
weft_add_kernel(app ahead_of_time/twice.mlir)
add_example_test(ahead_of_time "^2 4 6\n" app)

add_executable(digits digits/main.cpp)
weft_add_kernel(digits digits/digits.onnx SHAPE ink=1x1x8x8)
add_example_test(digits "two.pgm: 2\n.*five.pgm: 5\n.*seven.pgm: 7\n" digits digits/two.pgm digits/five.pgm digits/seven.pgm)

# With the number of channels known, a row of pixels is one run of samples.
add_executable(sharpen sharpen/main.cpp)
weft_add_kernel(sharpen generated/sharpen.mlir NAME sharpen_grey SYMBOL sharpen_grey EXTENT image_dim2=1
                TYPICAL image_dim1=1000)
weft_add_kernel(sharpen generated/sharpen.mlir NAME sharpen_colour SYMBOL sharpen_colour SHAPE image=?x?x3)
add_example_test(sharpen "" sh -c "$<TARGET_FILE:sharpen> sharpen/edge.ppm /dev/stdout | cmp - sharpen/sharp.ppm")

add_executable(cluster cluster/main.cpp)
weft_add_kernel(cluster generated/kmeans.mlir)
add_example_test(cluster "^0\n1\n0\n0\n1\n0\n1\n0,1\n10,10\n" sh -c "$<TARGET_FILE:cluster> 2 < cluster/points.csv")

function(add_sgrep name model vocabulary)
  add_executable(${name} sgrep/main.cpp)
  weft_add_kernel(${name} ${model} NAME encoder SYMBOL encoder SHAPE input_ids=1x? attention_mask=1x? token_type_ids=1x?)
  target_compile_definitions(${name} PRIVATE VOCABULARY="${vocabulary}")
endfunction()
set(WEFT_MINILM "" CACHE PATH "A folder with all-MiniLM-L6-v2, as examples/sgrep/fetch fills it")
if(WEFT_MINILM)
  add_sgrep(sgrep ${WEFT_MINILM}/onnx/model.onnx ${WEFT_MINILM}/vocab.txt)
endif()
add_sgrep(sgrep_tiny sgrep/tiny/model.mlir ${CMAKE_CURRENT_SOURCE_DIR}/sgrep/tiny/vocab.txt)
add_example_test(sgrep "^0.95 -:5:cat.*0.89 -:3:Kittens.*0.45 -:1:.*CAF.*0.00 -:4:catsx"
                 sh -c "$<TARGET_FILE:sgrep_tiny> 'cats, kitten, cafe' < sgrep/tiny/lines.txt")

# tests/runtime/decoder_test.cpp runs its loop on a tiny decoder.
add_executable(generate generate/main.cpp)
target_link_libraries(generate PRIVATE weft::weft)

add_executable(my_weft extending/main.cpp)
target_link_libraries(my_weft PRIVATE weft::cli)
add_example_test(own_ops "keeps the results.*\\[4.0 9.0\\].* 49.0" my_weft run extending/roots.mlir --lower-mine --check)
add_example_test(own_meanings "\\[4.0 9.0\\].* 49.0" my_weft run extending/roots.mlir --interpret)
add_example_test(own_processors "\\[0 0 1 1 0 0 1\\]"
                 my_weft run extending/nodes.mlir -i 1 -i 2 "--linalg-tile=tile-sizes=2 distribution=node" --over-nodes)

add_executable(my_tests testing/main.cpp)
target_link_libraries(my_tests PRIVATE weft::testing doctest::doctest)
add_example_test(testing "" my_tests)

add_executable(rewrite pattern/main.cpp)
target_link_libraries(rewrite PRIVATE weft::ir)
add_example_test(pattern "array.add %x, %y" sh -c "$<TARGET_FILE:rewrite> < pattern/difference.mlir")

add_library(filter_language STATIC filter/parser.cpp filter/dialect.cpp)
target_link_libraries(filter_language PUBLIC weft::weft)
add_executable(filter filter/main.cpp)
target_link_libraries(filter PRIVATE filter_language)
add_example_test(filter "1.0 +0.0 +0.5 +0.0 +0.25 +0.0" filter filter/echo.filter)
add_executable(filter_test filter/filter_test.cpp)
target_link_libraries(filter_test PRIVATE filter_language weft::testing doctest::doctest)
add_example_test(filter_test "" filter_test)

find_package(Threads REQUIRED)
add_executable(streaming streaming/main.cpp)
weft_add_kernel(streaming streaming/smooth.mlir STATE latest=earlier EXTENT block_dim0=1..512 WORKSPACE NO_OPENMP)
target_link_libraries(streaming PRIVATE Threads::Threads)
target_link_options(streaming PRIVATE LINKER:--wrap=malloc)
add_example_test(streaming "^right, with 0 calls of malloc" streaming)

add_executable(thread_pool thread_pool/main.cpp)
weft_add_kernel(thread_pool mpi/matmul.mlir SPMD NO_OPENMP)
target_link_libraries(thread_pool PRIVATE Threads::Threads)
add_example_test(thread_pool "" thread_pool)

find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  add_test(NAME example.mpi COMMAND ${CMAKE_COMMAND} -E echo "skipped: MPI is not installed")
  set_tests_properties(example.mpi PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()
add_executable(mpi_matmul mpi/main.cpp)
weft_add_kernel(mpi_matmul mpi/matmul.mlir SPMD)
target_compile_definitions(mpi_matmul PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(mpi_matmul PRIVATE MPI::MPI_CXX)
foreach(ranks 1 2 3)
  add_example_test(mpi_${ranks} "on ${ranks} rank.*: correct"
                   ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:mpi_matmul> 601)
  # Open MPI stays on this machine and in shared memory. It leaks by design, so leaks are not looked for.
  set_property(TEST example.mpi_${ranks} APPEND PROPERTY ENVIRONMENT
      OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0)
endforeach()
