find_package(GTest REQUIRED)
include(GoogleTest)

# slicescope_test(NAME SOURCES... [USES targets...] [LABEL label]) defines the executable NAME_tests.
function(slicescope_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" LABEL USES)
    add_executable(${name}_tests ${ARG_UNPARSED_ARGUMENTS})
    slicescope_options(${name}_tests)
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name}_tests PRIVATE ${ARG_USES} slicescope_test_support GTest::gmock GTest::gtest)
    if(NOT ARG_LABEL)
        set(ARG_LABEL ${name})
    endif()
    # A test with a main() of its own keeps it: the linker takes this one only if needed.
    target_link_libraries(${name}_tests PRIVATE GTest::gtest_main)
    gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         PROPERTIES LABELS ${ARG_LABEL})
endfunction()

add_subdirectory(support)
add_subdirectory(collector)
add_subdirectory(analysis)
add_subdirectory(app)
if(NOT SLICESCOPE_SANITIZE)
    add_subdirectory(benchmarks)
endif()
