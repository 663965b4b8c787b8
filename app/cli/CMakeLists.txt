add_executable(slicescope
    attach_command.cpp
    capture.cpp
    command_line.cpp
    compare_command.cpp
    doctor_command.cpp
    export_command.cpp
    fetched_files.cpp
    main.cpp
    memory_probe_report.cpp
    output_relay.cpp
    probe_command.cpp
    protocol.cpp
    record_command.cpp
    reference.cpp
    remote_command.cpp
    report_command.cpp
    result_file.cpp
    run_command.cpp
    self_test_command.cpp
    served_capture.cpp
    slice_probe_report.cpp
    top_command.cpp
    trace_arguments.cpp
    trace_output.cpp
    workload_command.cpp)
slicescope_options(slicescope)
slicescope_share_headers(slicescope slicescope_headers)
target_link_libraries(slicescope PRIVATE slicescope_load slicescope_probe slicescope_recorder slicescope_html
    slicescope_remote slicescope_save slicescope_self_test slicescope_store CLI11::CLI11)
target_compile_definitions(slicescope PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")
target_include_directories(slicescope SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
