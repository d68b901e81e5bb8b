# A Cortex-M4 with no heap: nothing defines _sbrk, so a program that needs malloc does not link.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -fno-exceptions")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-nostartfiles -Wl,--section-start=.vectors=0,-Ttext=0x100")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT -lm)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-system-arm -machine mps2-an386 -display none -serial none -monitor none
                                  -semihosting -kernel)
set(START_UP ${CMAKE_CURRENT_LIST_DIR}/cortex_m.cpp)
set(KERNEL_OPTIONS WORKSPACE)
