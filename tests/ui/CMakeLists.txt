find_package(Qt6 REQUIRED COMPONENTS Test)
slicescope_test(window gui_command_test.cpp window_test.cpp
    USES slicescope_ui slicescope_load slicescope_save slicescope_test_scene Qt6::Test)
add_dependencies(window_tests slicescope-gui)
