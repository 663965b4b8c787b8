enable_language(CUDA)

function(cuda_workload name source)
    add_executable(workload_${name} ${source})
    target_include_directories(workload_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(workload_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    target_compile_options(workload_${name} PRIVATE ${ARGN})
    set_target_properties(workload_${name} PROPERTIES
        CUDA_STANDARD 17 OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/workloads)
endfunction()

foreach(workload counted launcher shared slice stalls storm)
    cuda_workload(${workload} ${workload}.cu)
endforeach()
cuda_workload(counted_per_thread counted.cu --default-stream=per-thread)

foreach(script changes.py frameworks.py hosts.py libraries.py modules.py torch_infer.py torch_train.py)
    configure_file(${script} ${PROJECT_BINARY_DIR}/tests/workloads/${script} COPYONLY)
endforeach()
