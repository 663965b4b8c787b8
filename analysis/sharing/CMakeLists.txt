slicescope_library(sharing
    concurrency.cpp
    demand.cpp
    edges.cpp
    kernel_totals.cpp
    losses.cpp
    measured_slice.cpp
    overlaps.cpp
    sharing.cpp
    switch_records.cpp
    usage.cpp
    USES slicescope_model)
