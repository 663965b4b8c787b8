find_package(benchmark REQUIRED)

# slicescope_benchmark(NAME targets...) builds NAME_benchmark.cpp into tests/bin. No test runs it.
function(slicescope_benchmark name)
    add_executable(${name}_benchmark ${name}_benchmark.cpp)
    slicescope_options(${name}_benchmark)
    set_target_properties(${name}_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name}_benchmark PRIVATE ${ARGN} slicescope_test_support benchmark::benchmark_main)
endfunction()

slicescope_benchmark(accuracy)
slicescope_benchmark(analysis)
slicescope_benchmark(kineto)
slicescope_benchmark(sampler)
slicescope_benchmark(store)
if(SLICESCOPE_GUI)
    slicescope_benchmark(timeline slicescope_ui)
endif()

# What overhead_benchmark.py compares Slicescope with.
add_library(bare_cupti MODULE bare_cupti.cpp)
slicescope_warnings(bare_cupti)
target_link_libraries(bare_cupti PRIVATE cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(bare_cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# And report_benchmark.py.
add_executable(plain_pass plain_pass.cpp)
slicescope_warnings(plain_pass)
target_link_libraries(plain_pass PRIVATE SQLite::SQLite3)
set_target_properties(plain_pass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
