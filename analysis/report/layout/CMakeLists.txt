slicescope_library(layout
    address_chart.cpp
    chart_axes.cpp
    charts.cpp
    chip_details.cpp
    details.cpp
    excerpt.cpp
    gap_bars.cpp
    palette.cpp
    picking.cpp
    row_picture.cpp
    row_stack.cpp
    stall_details.cpp
    timeline.cpp
    tracks.cpp
    viewport.cpp
    wait_matrix.cpp
    USES slicescope_report)
