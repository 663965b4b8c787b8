slicescope_library(store
    catalog_reader.cpp catalog_writer.cpp row_inserter.cpp schema.cpp sqlite.cpp store_reader.cpp
    store_writer.cpp
    USES slicescope_events SQLite::SQLite3)
