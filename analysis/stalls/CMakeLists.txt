slicescope_library(stalls
    call_roles.cpp
    dependencies.cpp
    duplex.cpp
    gaps.cpp
    holds.cpp
    pipelines.cpp
    replay.cpp
    rhythm.cpp
    schedule.cpp
    stalls.cpp
    USES slicescope_frames)
