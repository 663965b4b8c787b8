# The agent lives in other people's programs: it brings its own C++ runtime, shows only its entry
# points, is never unloaded, and has no sanitizer, which is why it compiles what it shares for itself.
add_library(slicescope_agent MODULE)
slicescope_add_folders(slicescope_agent . ../python ../wire)
slicescope_warnings(slicescope_agent)
target_link_libraries(slicescope_agent PRIVATE cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(slicescope_agent PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(slicescope_agent PROPERTIES OUTPUT_NAME slicescope-agent
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
