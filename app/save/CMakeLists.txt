slicescope_library(save output.cpp save_trace.cpp USES slicescope_export slicescope_load slicescope_store)
