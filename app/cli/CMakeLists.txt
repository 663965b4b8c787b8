add_executable(slicescope
    command_line.cpp
    duration.cpp
    main.cpp
    output.cpp
    report_command.cpp)
slicescope_options(slicescope)
target_link_libraries(slicescope PRIVATE slicescope_load slicescope_report CLI11::CLI11)
target_compile_definitions(slicescope PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")
