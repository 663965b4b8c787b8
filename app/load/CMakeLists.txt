slicescope_library(load duration.cpp load_trace.cpp USES slicescope_import slicescope_model)
