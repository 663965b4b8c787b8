slicescope_library(probe
    buffer.cpp device.cpp driver.cpp kernel.cpp memory_kernel.cpp memory_probe.cpp probe.cpp probe_events.cpp
    round_trips.cpp stretches.cpp watcher.cpp workers.cpp workload.cpp
    USES slicescope_events ${CMAKE_DL_LIBS})
target_link_libraries(slicescope_probe PRIVATE cuda_headers)
