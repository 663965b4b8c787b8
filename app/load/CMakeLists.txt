slicescope_library(load
    duration.cpp
    load_trace.cpp
    merge.cpp
    placement.cpp
    same_gpu.cpp
    stray_times.cpp
    trace_limits.cpp
    trace_source.cpp
    transplant.cpp
    USES slicescope_import slicescope_model fmt::fmt)
