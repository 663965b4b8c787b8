slicescope_test(store events/events_test.cpp store/adversity_test.cpp store/descriptors_test.cpp store/store_test.cpp)
slicescope_test(machine system/checks_test.cpp system/rights_test.cpp LABEL collector)

add_subdirectory(../doubles ${PROJECT_BINARY_DIR}/tests/doubles)
slicescope_test(collector
    agent/agent_test.cpp agent/estimates_test.cpp agent/paused_calls_test.cpp
    agent/unwinding_budget_test.cpp recorder/hooks_test.cpp
    recorder/agent_link_test.cpp recorder/attach_test.cpp recorder/recent_events_test.cpp
    recorder/record_test.cpp recorder/memory_test.cpp recorder/device_memory_test.cpp
    system/system_test.cpp wire/ring_test.cpp)
add_dependencies(collector_tests slicescope stand_in_program hostile_program)

slicescope_test(job recorder/job_test.cpp recorder/output_file_test.cpp recorder/strays_test.cpp system/secrets_test.cpp
    LABEL collector)
add_dependencies(job_tests slicescope stand_in_program)

slicescope_test(samplers recorder/sampling_test.cpp system/samplers_test.cpp LABEL collector)
add_dependencies(samplers_tests slicescope stand_in_program stand_in_nvgpu stand_in_nvml)

slicescope_test(probe probe/probe_command_test.cpp probe/stretches_test.cpp LABEL collector)
add_dependencies(probe_tests slicescope stand_in_cuda stand_in_memory_probe)

add_library(nested_calls STATIC threads/nested_calls.cpp)
slicescope_warnings(nested_calls)
target_compile_options(nested_calls PRIVATE -O2 -g -fomit-frame-pointer)
slicescope_test(threads threads/first_look_test.cpp
    threads/interpreters_test.cpp threads/scenes_test.cpp threads/stacks_test.cpp
    USES nested_calls LABEL collector)
add_dependencies(threads_tests slicescope stand_in_program host_scenes)

add_subdirectory(attach)

option(SLICESCOPE_GPU_TESTS "Build the tests that need a GPU, and their workloads, which need nvcc" OFF)
if(SLICESCOPE_GPU_TESTS)
    add_subdirectory(../workloads ${PROJECT_BINARY_DIR}/tests/workloads)
    add_subdirectory(../gpu ${PROJECT_BINARY_DIR}/tests/gpu)
endif()

# scripts/check_cupti_headers.py compiles this its own way. The target only tells the linter how to read it.
add_library(fields_read OBJECT EXCLUDE_FROM_ALL agent/fields_read.cpp)
slicescope_warnings(fields_read)
target_link_libraries(fields_read PRIVATE cuda_headers)
