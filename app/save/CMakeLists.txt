slicescope_library(save output.cpp progress_line.cpp save_trace.cpp USES slicescope_export slicescope_load slicescope_store)
