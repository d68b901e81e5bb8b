set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)

# The build machine's fmt, as headers only, and without its other headers.
if(NOT TARGET fmt::fmt AND EXISTS /usr/include/fmt)
  file(COPY /usr/include/fmt DESTINATION ${CMAKE_BINARY_DIR}/fmt-headers)
  add_library(fmt::fmt INTERFACE IMPORTED)
  target_include_directories(fmt::fmt INTERFACE ${CMAKE_BINARY_DIR}/fmt-headers)
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
endif()
