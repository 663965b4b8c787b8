slicescope_library(events catalog.cpp)
