slicescope_library(self_test self_test USES slicescope_analysis)

add_executable(slicescope)
slicescope_add_folders(slicescope cli)
slicescope_options(slicescope)
slicescope_share_headers(slicescope slicescope_headers)
target_link_libraries(slicescope PRIVATE slicescope_self_test CLI11::CLI11 ${MICROHTTPD_LIBRARY} Threads::Threads)
add_dependencies(slicescope slicescope_agent)
