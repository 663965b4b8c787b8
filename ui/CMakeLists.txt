slicescope_library(ui
    appearance.cpp
    capture/capture_dialog.cpp
    capture/capture_form.cpp
    capture/machine_panel.cpp
    capture/process_list.cpp
    capture/progress_page.cpp
    capture/prompter.cpp
    capture/recorder_client.cpp
    chart_view.cpp
    comparison_window.cpp
    export_menu.cpp
    gap_breakdown.cpp
    key_sheet.cpp
    main_menus.cpp
    main_window.cpp
    report_tabs.cpp
    selection_painter.cpp
    side_panel.cpp
    table_model.cpp
    table_view.cpp
    timeline_actions.cpp
    timeline_bar.cpp
    timeline_painter.cpp
    timeline_state.cpp
    timeline_view.cpp
    trace_page.cpp
    welcome_page.cpp
    widgets.cpp
    USES slicescope_export slicescope_html slicescope_layout Qt6::Widgets)
target_link_libraries(slicescope_ui PRIVATE qcustomplot)
set_target_properties(slicescope_ui PROPERTIES AUTOMOC ON)
