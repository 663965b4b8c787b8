slicescope_test(cli report_command_test.cpp USES slicescope_store slicescope_test_scene)
add_dependencies(cli_tests slicescope)
target_include_directories(cli_tests SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
