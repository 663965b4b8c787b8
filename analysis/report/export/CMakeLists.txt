slicescope_library(export
    csv_writer.cpp
    cut.cpp
    events_csv.cpp
    perfetto_tracks.cpp
    perfetto_writer.cpp
    USES slicescope_report)
