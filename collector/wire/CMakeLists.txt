slicescope_library(wire ring.cpp socket.cpp)
