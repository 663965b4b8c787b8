slicescope_test(analysis
    compare/noise_test.cpp
    frames/frames_test.cpp
    import/logs_test.cpp
    import/nsys_export_test.cpp
    import/nvprof_database_test.cpp
    import/several_files_test.cpp
    memory/memory_test.cpp
    model/model_test.cpp
    report/chip_test.cpp
    report/findings_test.cpp
    report/invariants_test.cpp
    report/report_test.cpp
    sharing/footprint_test.cpp
    sharing/inference_test.cpp
    sharing/measured_test.cpp
    sharing/outsiders_test.cpp
    sharing/overlaps_test.cpp
    sharing/turn_copies_test.cpp
    stalls/stalls_test.cpp
    USES cuda_headers)

slicescope_test(programs
    frames/loops_test.cpp
    frames/pacing_test.cpp
    frames/pauses_test.cpp
    model/missing_work_test.cpp
    model/sample_store_test.cpp
    model/stuck_correlations_test.cpp
    model/waits_after_copies_test.cpp
    report/advice_test.cpp
    report/costs_test.cpp
    report/summary_test.cpp
    what_if/player_test.cpp
    what_if/what_if_test.cpp LABEL analysis)

slicescope_test(ranges
    host/host_test.cpp
    ranges/device_memory_test.cpp
    ranges/imports_test.cpp
    ranges/protobuf_test.cpp
    ranges/query_test.cpp
    ranges/ranges_test.cpp LABEL analysis)

slicescope_test(slow_frames slow_frames/lookout_test.cpp slow_frames/slow_frames_test.cpp LABEL analysis)

slicescope_test(kineto import/kineto_test.cpp LABEL analysis)

slicescope_test(files
    import/dead_recorder_test.cpp
    import/kineto_ranks_test.cpp
    import/nvprof_csv_test.cpp
    import/other_formats_test.cpp
    import/partial_trace_test.cpp
    import/same_process_test.cpp
    import/tegrastats_stamps_test.cpp
    report/names_test.cpp LABEL analysis)

slicescope_test(bad_input import/mutation_test.cpp import/pitfalls_test.cpp LABEL analysis)
