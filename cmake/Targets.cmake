# How every target of ours is compiled.

# Warnings and the include root alone: for code that is loaded into programs built without sanitizers.
function(slicescope_warnings target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
        -Wno-missing-field-initializers $<$<BOOL:${SLICESCOPE_WERROR}>:-Werror>)
endfunction()

function(slicescope_options target)
    slicescope_warnings(${target})
    if(SLICESCOPE_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
        target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    endif()
endfunction()

# slicescope_library(NAME SOURCES... [USES targets...]) defines slicescope_NAME.
function(slicescope_library name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" USES)
    add_library(slicescope_${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
    target_link_libraries(slicescope_${name} PUBLIC ${ARG_USES})
    slicescope_options(slicescope_${name})
endfunction()
