add_executable(slicescope-gui ${PROJECT_SOURCE_DIR}/resources/icons/icons.qrc)
slicescope_add_folders(slicescope-gui .)
slicescope_options(slicescope-gui)
set_target_properties(slicescope-gui PROPERTIES AUTORCC ON)
target_link_libraries(slicescope-gui PRIVATE slicescope_ui CLI11::CLI11)

# The welcome page looks for them beside the folder of the program.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/examples/*.sscope)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/slicescope/examples)
foreach(example ${examples})
    configure_file(${example} ${PROJECT_BINARY_DIR}/share/slicescope/examples/ COPYONLY)
endforeach()
