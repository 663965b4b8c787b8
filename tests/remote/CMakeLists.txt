slicescope_test(remote packets_test.cpp remote_test.cpp)
add_dependencies(remote_tests slicescope stand_in_program)
