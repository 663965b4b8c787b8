set(resources ${PROJECT_SOURCE_DIR}/resources/report)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${resources} -DOUTPUT=${embedded} -DVERSION=${PROJECT_VERSION}
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    DEPENDS ${resources}/page.html ${resources}/page.css ${resources}/page.js
            ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
    VERBATIM)

slicescope_library(html
    html_chart.cpp
    html_comparison.cpp
    html_evidence.cpp
    html_origin.cpp
    html_report.cpp
    html_table.cpp
    html_timeline.cpp
    markup.cpp
    page.cpp
    ${embedded}
    USES slicescope_layout)
