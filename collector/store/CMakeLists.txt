slicescope_library(store
    catalog_reader.cpp catalog_writer.cpp integer_scan.cpp lent_files.cpp pending_rows.cpp read_guard.cpp schema.cpp
    sqlite.cpp store_reader.cpp store_writer.cpp trace_connection.cpp trace_file.cpp unfinished_database.cpp
    USES slicescope_events SQLite::SQLite3 Threads::Threads)
