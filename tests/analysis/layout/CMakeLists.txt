slicescope_test(layout glance_test.cpp lod_index_test.cpp timeline_test.cpp)
slicescope_test(html html_test.cpp)
add_dependencies(html_tests slicescope)
