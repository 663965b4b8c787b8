slicescope_library(layout
    charts.cpp
    details.cpp
    picking.cpp
    row_picture.cpp
    row_stack.cpp
    timeline.cpp
    viewport.cpp
    wait_matrix.cpp
    USES slicescope_report)
