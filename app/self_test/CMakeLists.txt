slicescope_library(self_test bench.cpp self_test.cpp trace_checks.cpp trials.cpp
    USES slicescope_load slicescope_remote slicescope_save slicescope_system)
target_compile_definitions(slicescope_self_test PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")
