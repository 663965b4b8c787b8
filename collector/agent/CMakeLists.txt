# The agent lives in other people's programs: it brings its own C++ runtime, shows only its entry
# points, is never unloaded, and has no sanitizer, which is why it compiles the wire for itself.
add_library(slicescope_agent MODULE
    activity.cpp agent.cpp allocation_finder.cpp allocation_journal.cpp allocation_tracker.cpp
    buffer_queue.cpp call_site.cpp call_table.cpp connection.cpp cupti.cpp cupti_loader.cpp describer.cpp
    driver.cpp entry.cpp gpu_drain.cpp gpu_timer.cpp launch_arguments.cpp memory_calls.cpp memory_counters.cpp
    session.cpp subscription.cpp switch_translator.cpp translator.cpp unified_memory.cpp
    ../wire/handshake.cpp ../wire/ring.cpp ../wire/socket.cpp)
slicescope_warnings(slicescope_agent)
target_link_libraries(slicescope_agent PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(slicescope_agent PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(slicescope_agent PROPERTIES
    OUTPUT_NAME slicescope-agent
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
