add_executable(slicescope-gui arguments.cpp main.cpp ${PROJECT_SOURCE_DIR}/resources/icons/icons.qrc)
slicescope_options(slicescope-gui)
set_target_properties(slicescope-gui PROPERTIES AUTORCC ON)
target_link_libraries(slicescope-gui PRIVATE slicescope_load slicescope_save slicescope_ui)
target_compile_definitions(slicescope-gui PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")

# The welcome page looks for them beside the folder of the program.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/examples/*.sscope)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/slicescope/examples)
foreach(example ${examples})
    configure_file(${example} ${PROJECT_BINARY_DIR}/share/slicescope/examples/ COPYONLY)
endforeach()
