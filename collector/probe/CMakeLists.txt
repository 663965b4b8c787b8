slicescope_library(probe driver.cpp kernel.cpp probe.cpp probe_events.cpp stretches.cpp watcher.cpp workers.cpp
    USES slicescope_events ${CMAKE_DL_LIBS})
target_link_libraries(slicescope_probe PRIVATE cuda_headers)
