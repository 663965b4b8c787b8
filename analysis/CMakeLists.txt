slicescope_library(analysis . USES slicescope_collector fmt::fmt ZLIB::ZLIB)

set(generated ${PROJECT_BINARY_DIR}/generated)
target_include_directories(slicescope_analysis PRIVATE ${generated})
include(CallbackNames)
foreach(api IN ITEMS driver runtime)
    write_callback_names(${api} ${generated}/analysis/io/import/nvprof/${api}_callbacks.inc)
endforeach()

set(page ${PROJECT_SOURCE_DIR}/resources/report)
set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
add_custom_command(OUTPUT ${generated}/page_template.cpp
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${page} -DOUTPUT=${generated}/page_template.cpp -DVERSION=${PROJECT_VERSION}
        -P ${embed}
    DEPENDS ${page}/page.html ${page}/page.css ${page}/page.js ${embed} VERBATIM)
target_sources(slicescope_analysis PRIVATE ${generated}/page_template.cpp)
