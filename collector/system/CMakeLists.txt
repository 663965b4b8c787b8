slicescope_library(system
    child_process.cpp command_text.cpp cuda_checks.cpp cuda_search.cpp cuda_trial.cpp doctor.cpp gpu_load.cpp
    gpu_users.cpp host_checks.cpp host_facts.cpp privilege_remedy.cpp processes.cpp trusted_path.cpp
    samplers/board_facts.cpp samplers/chip_watch.cpp samplers/configured_slices.cpp samplers/counter_book.cpp
    samplers/dla_feed.cpp samplers/dla_jobs.cpp samplers/instruments.cpp samplers/jetson_gauges.cpp
    samplers/kernel_files.cpp samplers/nvml.cpp samplers/roster.cpp samplers/sample_feed.cpp
    samplers/sampler.cpp samplers/switch_decoder.cpp samplers/switch_device.cpp samplers/switch_feed.cpp
    samplers/trace_instance.cpp
    USES slicescope_events Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(slicescope_system PRIVATE cuda_headers)
target_compile_definitions(slicescope_system PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")
