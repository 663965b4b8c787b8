slicescope_library(ui . USES slicescope_analysis Qt6::Widgets)
target_link_libraries(slicescope_ui PRIVATE qcustomplot)
set_target_properties(slicescope_ui PROPERTIES AUTOMOC ON)
