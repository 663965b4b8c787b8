slicescope_library(frames
    frame_timing.cpp
    frames.cpp
    launch_patterns.cpp
    nvtx_frames.cpp
    work.cpp
    USES slicescope_sharing)
