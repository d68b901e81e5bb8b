# Only the libraries need fmt. A project that just generates kernels does without it.
find_package(fmt QUIET)

include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weft_add_kernel.cmake)
