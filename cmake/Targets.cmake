# How every target of ours is compiled.

# Warnings and the include root alone: for code that is loaded into programs built without sanitizers.
function(slicescope_warnings target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
        -Wno-missing-field-initializers $<$<BOOL:${SLICESCOPE_WERROR}>:-Werror>)
    # GCC takes the files of a unity build for headers, in which an unnamed namespace would be a fault.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    # From 12 on, GCC raises these in error, inside its own strings and variants.
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
        target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-maybe-uninitialized -Wno-stringop-overflow)
    endif()
endfunction()

function(slicescope_options target)
    slicescope_warnings(${target})
    if(SLICESCOPE_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
        target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    endif()
endfunction()

# Parsing the standard headers is a large part of compiling each of our small files, so they are compiled once,
# by a carrier with the same flags.
set(SLICESCOPE_COMMON_HEADERS <algorithm> <array> <chrono> <deque> <filesystem> <functional> <map> <memory>
    <optional> <set> <span> <sstream> <string> <unordered_map> <vector>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")

function(slicescope_header_carrier target)
    add_library(${target} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    slicescope_options(${target})
    target_precompile_headers(${target} PRIVATE ${SLICESCOPE_COMMON_HEADERS} ${ARGN})
endfunction()

function(slicescope_share_headers target carrier)
    # Executables would get -fPIE, which does not match.
    target_compile_options(${target} PRIVATE -fPIC)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_precompile_headers(${target} REUSE_FROM ${carrier})
endfunction()

slicescope_header_carrier(slicescope_headers)

# Adds every source file in and below the folders. Those of one folder are compiled as one unit, which halves the
# time: most of it goes into the headers and templates that they share.
function(slicescope_add_folders target)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
    foreach(source IN LISTS sources)
        get_filename_component(folder ${source} DIRECTORY)
        string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    target_sources(${target} PRIVATE ${sources})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${SLICESCOPE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# slicescope_library(NAME FOLDERS... [USES targets...]) defines slicescope_NAME.
function(slicescope_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" USES)
    add_library(slicescope_${name} STATIC)
    slicescope_add_folders(slicescope_${name} ${ARG_UNPARSED_ARGUMENTS})
    target_link_libraries(slicescope_${name} PUBLIC ${ARG_USES})
    slicescope_options(slicescope_${name})
    slicescope_share_headers(slicescope_${name} slicescope_headers)
endfunction()
