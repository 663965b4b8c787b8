# What is installed, and the Debian packages. The programs find the agent, the examples and the bundles
# relative to themselves, so the folders are the same under every prefix.

set(SLICESCOPE_BUNDLES ${PROJECT_SOURCE_DIR}/build/dist CACHE PATH "Bundles to install for --host; empty for none")

function(install_man_page name component)
    set(packed ${CMAKE_CURRENT_BINARY_DIR}/${name}.1.gz)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.1)
    execute_process(COMMAND gzip -9n INPUT_FILE ${CMAKE_CURRENT_SOURCE_DIR}/${name}.1 OUTPUT_FILE ${packed}
                    COMMAND_ERROR_IS_FATAL ANY)
    install(FILES ${packed} DESTINATION share/man/man1 COMPONENT ${component})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME headless)
install(TARGETS slicescope slicescope_agent RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY ../resources/examples DESTINATION share/slicescope FILES_MATCHING PATTERN *.sscope)
install(DIRECTORY ../docs DESTINATION share/doc/slicescope)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/slicescope)
install(FILES ../LICENSE DESTINATION share/doc/slicescope RENAME copyright)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME slicescope)
install(FILES monitoring/slicescope-watch.service DESTINATION lib/systemd/system)
install(FILES monitoring/grafana-dashboard.json DESTINATION share/slicescope)
install_man_page(slicescope headless)
if(SLICESCOPE_BUNDLES)
    foreach(architecture aarch64 x86_64)
        install(FILES ${SLICESCOPE_BUNDLES}/slicescope-${PROJECT_VERSION}-linux-${architecture}.tar.gz
                DESTINATION share/slicescope/bundles OPTIONAL)
    endforeach()
endif()

if(SLICESCOPE_GUI)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME gui)
    install(TARGETS slicescope-gui RUNTIME DESTINATION bin)
    install(FILES desktop/slicescope-gui.desktop DESTINATION share/applications)
    install(FILES desktop/slicescope.xml DESTINATION share/mime/packages)
    install(FILES desktop/copyright DESTINATION share/doc/slicescope-gui)
    install(FILES ../resources/icons/slicescope.png DESTINATION share/icons/hicolor/128x128/apps)
    install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME slicescope-gui)
    install_man_page(slicescope-gui gui)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Slicescope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_HEADLESS_PACKAGE_NAME slicescope)
set(CPACK_DEBIAN_HEADLESS_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_HEADLESS_DESCRIPTION "GPU trace recorder and analyzer for CUDA programs
Records CUDA programs, running or not yet started, here or on a Jetson over
ssh. Tells who had the GPU, why the GPU waited, and what memory cost.")
set(CPACK_DEBIAN_GUI_PACKAGE_NAME slicescope-gui)
set(CPACK_DEBIAN_GUI_PACKAGE_DEPENDS "slicescope (= ${PROJECT_VERSION}), qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_GUI_DESCRIPTION "window of the Slicescope GPU trace analyzer
Shows a trace's findings beside their evidence on a timeline, and records,
attaches and exports.")
include(CPack)
