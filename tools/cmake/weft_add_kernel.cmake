# weft_add_kernel(<target> <file.mlir or file.onnx> [NAME <stem>] [ENTRY <function>] [SYMBOL <C name>]
#                 [TARGET <processor>...] [SHAPE <input>=<extents>...] [CONSTANT <input>=<file.npy>...]
#                 [EXTENT <name>=<n or low..high>...] [TYPICAL <name>=<n>...]
#                 [DEPENDS <file>...] [PASSES <flag>...] [SPMD] [NO_OPENMP])
#
# Generates <stem>.cpp, <stem>.h and <stem>.weights at build time and adds them to the target. The stem defaults to the
# file's, and TARGET to every level of the architecture that is being built for. WEFT_PROGRAM names another `weft` to
# run, as a cross build needs: a path, a target, or a name on the PATH.
function(weft_add_kernel target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SPMD;NO_OPENMP" "NAME;ENTRY;SYMBOL"
                        "TARGET;SHAPE;EXTENT;TYPICAL;CONSTANT;DEPENDS;PASSES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "weft_add_kernel: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "weft_add_kernel: a kernel is C++ behind a C interface; add CXX to the languages of project()")
  endif()
  get_filename_component(input "${file}" ABSOLUTE)
  if(NOT arg_NAME)
    get_filename_component(arg_NAME "${file}" NAME_WLE)
  endif()
  if(NOT arg_TARGET AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(arg_TARGET aarch64)
  elseif(NOT arg_TARGET)
    set(arg_TARGET x86-64 x86-64-v3 x86-64-v4)
  endif()
  list(JOIN arg_TARGET , arg_TARGET)
  if(NOT WEFT_PROGRAM)
    set(WEFT_PROGRAM weft::program)
  elseif(NOT TARGET "${WEFT_PROGRAM}" AND NOT WEFT_PROGRAM MATCHES "[/$]")
    # The kernel depends on the program's file, so a bare name has to become a path.
    unset(weft_on_path)
    find_program(weft_on_path "${WEFT_PROGRAM}" NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
    if(NOT weft_on_path)
      message(FATAL_ERROR "weft_add_kernel: WEFT_PROGRAM is '${WEFT_PROGRAM}', which is not on the PATH")
    endif()
    set(WEFT_PROGRAM "${weft_on_path}")
  endif()

  set(flags ${arg_PASSES} --target ${arg_TARGET})
  if(arg_ENTRY)
    list(APPEND flags --entry ${arg_ENTRY})
  endif()
  if(arg_SYMBOL)
    list(APPEND flags --symbol ${arg_SYMBOL})
  endif()
  if(arg_SPMD)
    list(APPEND flags --spmd)
  endif()
  foreach(keyword SHAPE EXTENT TYPICAL)
    string(TOLOWER ${keyword} flag)
    foreach(value IN LISTS arg_${keyword})
      list(APPEND flags --${flag} ${value})
    endforeach()
  endforeach()
  foreach(constant IN LISTS arg_CONSTANT)
    if(NOT constant MATCHES "^([^=]+)=(.+)$")
      message(FATAL_ERROR "weft_add_kernel: a CONSTANT is written as input=file.npy, not as ${constant}")
    endif()
    set(name "${CMAKE_MATCH_1}")
    get_filename_component(values "${CMAKE_MATCH_2}" ABSOLUTE)
    list(APPEND flags --constant "${name}=${values}")
    list(APPEND arg_DEPENDS "${values}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  set(source "${folder}/${arg_NAME}.cpp")
  set(header "${folder}/${arg_NAME}.h")
  set(weights "${folder}/${arg_NAME}.weights")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
      OUTPUT "${source}" "${header}" "${weights}"
      COMMAND ${WEFT_PROGRAM} emit "${input}" ${flags} -o "${source}" --header "${header}" --weights "${weights}"
      DEPENDS "${input}" ${arg_DEPENDS} ${WEFT_PROGRAM}
      COMMENT "Generating ${arg_NAME}.cpp from ${file}"
      VERBATIM)
  # A command is known only to the targets of its own directory, and the target may be of another.
  string(MAKE_C_IDENTIFIER "${target}_${arg_NAME}_kernel" generator)
  add_custom_target(${generator} DEPENDS "${source}" "${header}")
  add_dependencies(${target} ${generator})
  target_sources(${target} PRIVATE "${source}" "${header}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")

  # The flags that the top of the generated file gives, which follow the project's own and so win over them.
  set(options -std=c++17 -O2 -fno-fast-math -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-exceptions
              -fno-strict-aliasing)
  if(NOT arg_TARGET MATCHES "^aarch64$|,")
    list(APPEND options -march=${arg_TARGET})
  endif()
  if(arg_TARGET STREQUAL "x86-64-v4")
    list(APPEND options -mprefer-vector-width=512)
  endif()
  if(arg_NO_OPENMP)
    list(APPEND options -fopenmp-simd)
  else()
    find_package(OpenMP REQUIRED COMPONENTS CXX)
    separate_arguments(openmp_flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
    list(APPEND options ${openmp_flags})
  endif()
  # Setting the property works with either signature of target_link_libraries that the caller uses.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)
  if(NOT arg_NO_OPENMP)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${OpenMP_CXX_LIBRARIES})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${OpenMP_CXX_LIBRARIES})
  endif()
  # Unloading a library would pull OpenMP's code from under its idle threads.
  get_target_property(kind ${target} TYPE)
  if(NOT arg_NO_OPENMP AND kind MATCHES "SHARED|MODULE")
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  endif()
  set_source_files_properties("${source}" "${header}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
