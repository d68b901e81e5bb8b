include(${CMAKE_CURRENT_LIST_DIR}/../../tools/cmake/mingw.cmake)
# CMake would link OpenMP by its import library.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
set(CMAKE_CXX_FLAGS_INIT -static)
