find_package(Qt6 REQUIRED COMPONENTS Test)
slicescope_test(window
    capture_test.cpp export_menu_test.cpp gui_command_test.cpp latest_job_test.cpp main.cpp window_test.cpp
    USES slicescope_ui slicescope_load slicescope_save slicescope_test_board slicescope_test_scene Qt6::Test SQLite::SQLite3)
add_dependencies(window_tests slicescope slicescope-gui stand_in_program)
