find_package(Qt6 REQUIRED COMPONENTS Test)
slicescope_test(window
    capture_test.cpp export_menu_test.cpp gui_command_test.cpp latest_job_test.cpp main.cpp trails_test.cpp
    window_test.cpp
    USES slicescope_ui Qt6::Test)
add_dependencies(window_tests slicescope slicescope-gui stand_in_program)
