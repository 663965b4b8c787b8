slicescope_test(gpu attach_test.cpp gpu_test.cpp hooks_test.cpp hosts_test.cpp libraries_test.cpp ranges_test.cpp
    stalls_test.cpp LABEL gpu)
add_dependencies(gpu_tests slicescope workload_counted workload_counted_per_thread
    workload_launcher workload_shared workload_slice workload_stalls)
