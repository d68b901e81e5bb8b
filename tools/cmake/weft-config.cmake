include(CMakeFindDependencyMacro)
find_dependency(fmt)

include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weft_add_kernel.cmake)
