slicescope_library(import
    file_format.cpp
    nsys_export.cpp
    nsys_identities.cpp
    nsys_report.cpp
    USES slicescope_store)
