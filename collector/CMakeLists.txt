# Link-time optimisation would lose the assembly that an attach copies, and frames that the agent counts on.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

slicescope_library(collector attach base doctor events platform probe python recorder remote sources sqlite store
    wire USES SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_link_libraries(slicescope_collector PRIVATE cuda_headers ${DW_LIBRARY} ${ELF_LIBRARY} ZLIB::ZLIB)

add_subdirectory(agent)
