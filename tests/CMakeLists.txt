find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising or sanitizing the tests' own code would take longer than running it.
set(test_flags -O0 $<$<BOOL:${SLICESCOPE_SANITIZE}>:-fno-sanitize=all> -g0)
slicescope_header_carrier(slicescope_test_headers <gmock/gmock.h> <random> <thread>)
target_link_libraries(slicescope_test_headers PRIVATE GTest::gmock)
target_compile_options(slicescope_test_headers PRIVATE ${test_flags})

# slicescope_test(NAME SOURCES... [USES targets...] [LABEL label]) defines the executable NAME_tests.
function(slicescope_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" LABEL USES)
    add_executable(${name}_tests ${ARG_UNPARSED_ARGUMENTS})
    slicescope_options(${name}_tests)
    target_compile_options(${name}_tests PRIVATE ${test_flags})
    slicescope_share_headers(${name}_tests slicescope_test_headers)
    # Several files are compiled as one, and each keeps its names apart in `namespace THIS_FILE`.
    set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ${SLICESCOPE_UNITY} UNITY_BUILD_UNIQUE_ID THIS_FILE)
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name}_tests PRIVATE ${ARG_USES} slicescope_test_support GTest::gmock GTest::gtest)
    if(SLICESCOPE_SANITIZE)
        # The linker keeps the first copy of an inline function, which must be the product's sanitized one.
        target_link_options(${name}_tests PRIVATE
            LINKER:--whole-archive,$<TARGET_FILE:slicescope_analysis>,$<TARGET_FILE:slicescope_collector>,--no-whole-archive)
    endif()
    if(NOT ARG_LABEL)
        set(ARG_LABEL ${name})
    endif()
    # A test with a main() of its own keeps it: the linker takes this one only if needed.
    target_link_libraries(${name}_tests PRIVATE GTest::gtest_main)
    # GoogleTest has no tags, so a slow test asks for its label by ending its name in _Soak.
    set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
    gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER -*_Soak* PROPERTIES LABELS ${ARG_LABEL})
    gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER *_Soak* PROPERTIES LABELS soak)
endfunction()

add_subdirectory(support)
add_subdirectory(collector)
add_subdirectory(analysis)
add_subdirectory(analysis/layout)
add_subdirectory(app)
add_subdirectory(remote)
if(SLICESCOPE_GUI)
    add_subdirectory(ui)
endif()
if(NOT SLICESCOPE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(benchmarks)
    add_subdirectory(sanitized)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
if(SLICESCOPE_SANITIZE)
    # Each input's JSON has already taken every table past the sanitizers.
    set(golden_options --csv-of pipeline-serial)
endif()
add_test(NAME Golden.Reports COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/golden/check.py
    $<TARGET_FILE:slicescope> ${golden_options})
