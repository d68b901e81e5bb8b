# How weft's own targets are built. Nothing here reaches the targets that link to them.

function(weft_compile_privately target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wshadow $<$<BOOL:${WEFT_WERROR}>:-Werror>
      -ffunction-sections -fdata-sections $<$<CONFIG:Release>:-Os>)
  # g++ would give each file its own specialized or inlined copy of many templates, which the linker cannot merge, and
  # work out a size for each deletion, which malloc ignores. It also overrates what inlining an accessor costs.
  set(small -fno-ipa-sra -fno-ipa-cp --param=comdat-sharing-probability=70 -fno-sized-deallocation
            --param=max-inline-insns-size=2 "$<$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,12>:-Oz>")
  target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:${small}>")
  target_compile_options(${target} PRIVATE "$<$<BOOL:${MINGW}>:-Wa,-mbig-obj>")
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# The sources of a folder are compiled as one, so that its templates are instantiated once. Editors and clang-tidy need a
# command for each file.
function(weft_compile_library target)
  weft_compile_privately(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  if(CMAKE_EXPORT_COMPILE_COMMANDS)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(weft_add_library target public_name)
  add_library(${target} STATIC ${ARGN})
  add_library(weft::${public_name} ALIAS ${target})
  weft_compile_library(${target})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name})
endfunction()

# A release build is optimized for size, but for these files, which every op of a large program passes through.
function(weft_optimize_for_speed target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE hot)
  add_library(${target}_hot OBJECT ${hot})
  weft_compile_library(${target}_hot)
  set_source_files_properties(${hot} PROPERTIES UNITY_GROUP hot)
  set(compact -falign-functions=1 -falign-jumps=1 -fno-reorder-blocks-and-partition -fno-inline-functions)
  target_compile_options(${target}_hot PRIVATE $<$<CONFIG:Release>:-O2>
                         "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:${compact}>")
  get_target_property(others ${target} SOURCES)
  list(REMOVE_ITEM others ${hot})
  set_target_properties(${target} PROPERTIES SOURCES "${others};$<TARGET_OBJECTS:${target}_hot>")
endfunction()

# gold merges the many equal instances of templates. It cannot pack relocations, so the program gets a fixed address,
# which needs none. Without gold, packed relocations save most; they need binutils 2.38 and glibc 2.36.
function(weft_link_small target)
  include(CheckCXXSourceRuns)
  target_link_options(${target} PRIVATE $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip,LINKER:--gc-sections>)
  # The limit on nesting assumes the 8 MB of stack that other systems give.
  target_link_options(${target} PRIVATE "$<$<PLATFORM_ID:Windows>:-Wl,--stack=8388608>")
  if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
  endif()
  set(WEFT_MERGES_CODE_options -fuse-ld=gold -no-pie LINKER:--icf=safe,-O2)
  set(WEFT_PACKS_RELOCATIONS_options LINKER:-z,pack-relative-relocs)
  foreach(way WEFT_MERGES_CODE WEFT_PACKS_RELOCATIONS)
    set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:--fatal-warnings ${${way}_options})
    check_cxx_source_runs("const char* text = \"\"; int main() { return *text; }" ${way})
    if(${way})
      target_link_options(${target} PRIVATE "$<$<CONFIG:Release>:${${way}_options}>")
      return()
    endif()
  endforeach()
endfunction()

function(weft_precompile_headers target)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/ir/support.h <functional> <map> <memory> <set> ${ARGN})
endfunction()

# Gives embedders <weft/...> without putting the source folders on their include path.
function(weft_forward_headers)
  foreach(header IN LISTS weft_public_headers)
    file(CONFIGURE OUTPUT include/weft/${header} CONTENT "#include \"${PROJECT_SOURCE_DIR}/${header}\"\n")
  endforeach()
  foreach(pair IN LISTS weft_short_headers)
    string(REGEX MATCH "(.*)=(.*)" pair ${pair})
    file(CONFIGURE OUTPUT include/weft/${CMAKE_MATCH_1} CONTENT "#include \"${CMAKE_MATCH_2}\"\n")
  endforeach()
endfunction()

# Makes <header> from <header>.in, in which @files@ stands for a {name, text} pair for each of the files.
function(weft_embed target header)
  set(files "")
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND files "    {\"${name}\", R\"weft(${text})weft\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  configure_file(${header}.in generated/${header} @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

function(weft_embed_page target folder)
  foreach(file page.html page.css listing.js lines.js layers.js page.js)
    string(MAKE_C_IDENTIFIER ${file} variable)
    file(READ ${folder}/${file} text)
    # Indentation and comment lines are for readers of these files.
    string(REGEX REPLACE "\n( *//[^\n]*\n)* *" "\n" ${variable} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  endforeach()
  configure_file(${folder}/page.h.in generated/${folder}/page.h @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
