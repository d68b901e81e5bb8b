# Without an SDK, an object is all that can be made.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_CXX_FLAGS_INIT "--target=arm64-apple-macos11 -ffreestanding -nostdinc++")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(ONLY_COMPILES ON)
set(KERNEL_OPTIONS NO_OPENMP)
