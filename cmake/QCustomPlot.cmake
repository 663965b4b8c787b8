# Defines qcustomplot: the distribution's Qt 6 build or, where it has none, one made from pinned source.
# QCustomPlot is GPL, so only slicescope-gui and its tests may link it.

option(SLICESCOPE_BUILD_QCUSTOMPLOT "Build QCustomPlot from source even if the system has a Qt 6 build" OFF)

function(fetch_qcustomplot result)
    set(version 2.1.0+dfsg1)
    set(digest b633167e3d4352ea5aa66bb7d51f7db43b82558cdab9231823ae8af338ab22d4)
    set(folder ${SLICESCOPE_DOWNLOADS}/qcustomplot-${version})
    set(${result} ${folder} PARENT_SCOPE)
    if(EXISTS ${folder}/qcustomplot.cpp)
        return()
    endif()
    message(STATUS "Fetching the source of QCustomPlot ${version}")
    set(name qcustomplot_${version}.orig.tar.gz)
    set(staging ${folder}.partial)
    foreach(pool IN ITEMS http://deb.debian.org/debian/pool/main http://archive.ubuntu.com/ubuntu/pool/universe)
        # EXPECTED_HASH would end the configuration at the first mirror that fails.
        file(DOWNLOAD ${pool}/q/qcustomplot/${name} ${staging}/${name} INACTIVITY_TIMEOUT 30 STATUS ignored)
        file(SHA256 ${staging}/${name} found)
        if(found STREQUAL digest)
            file(ARCHIVE_EXTRACT INPUT ${staging}/${name} DESTINATION ${staging}/unpacked)
            file(GLOB unpacked ${staging}/unpacked/*)
            # The header shows moc a class in place of its namespace, which Qt 6.2's moc cannot follow.
            file(READ ${unpacked}/qcustomplot.h header)
            string(REPLACE "#ifndef Q_MOC_RUN" "#if 1" header "${header}")
            file(WRITE ${unpacked}/qcustomplot.h "${header}")
            file(REMOVE_RECURSE ${folder})
            file(RENAME ${unpacked} ${folder})
            file(REMOVE_RECURSE ${staging})
            return()
        endif()
    endforeach()
    file(REMOVE_RECURSE ${staging})
    message(FATAL_ERROR
        "No QCustomPlot for Qt 6: ${name} could not be fetched with the expected SHA-256. Go online once, "
        "or set -DSLICESCOPE_GUI=OFF to build without the window.")
endfunction()

if(NOT SLICESCOPE_BUILD_QCUSTOMPLOT)
    find_package(QCustomPlotQt6 CONFIG QUIET)
endif()
if(TARGET QCustomPlotQt6::QCustomPlotQt6)
    add_library(qcustomplot INTERFACE)
    target_link_libraries(qcustomplot INTERFACE QCustomPlotQt6::QCustomPlotQt6)
else()
    fetch_qcustomplot(qcustomplot_source)
    add_library(qcustomplot STATIC ${qcustomplot_source}/qcustomplot.cpp ${qcustomplot_source}/qcustomplot.h)
    # Its C++ is older than ours, and its warnings are not ours to mend.
    set_target_properties(qcustomplot PROPERTIES AUTOMOC ON CXX_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(qcustomplot PRIVATE -w)
    target_include_directories(qcustomplot SYSTEM PUBLIC ${qcustomplot_source})
    target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
endif()
