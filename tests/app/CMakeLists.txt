slicescope_test(cli compare_command_test.cpp gate_test.cpp doctor_command_test.cpp install_test.cpp report_command_test.cpp
    self_test_test.cpp waiting_test.cpp)
add_dependencies(cli_tests slicescope slicescope_agent stand_in_memory_probe stand_in_program)

slicescope_test(export export_test.cpp)
add_dependencies(export_tests slicescope)

slicescope_test(watch watch_test.cpp LABEL cli)
add_dependencies(watch_tests slicescope camera stand_in_program)
