slicescope_library(remote
    bootstrap.cpp bundle.cpp client.cpp frames.cpp job.cpp keeper.cpp keeper_start.cpp posix.cpp questions.cpp
    request.cpp server.cpp ssh.cpp
    USES slicescope_events)
target_compile_definitions(slicescope_remote PRIVATE SLICESCOPE_VERSION="${PROJECT_VERSION}")
