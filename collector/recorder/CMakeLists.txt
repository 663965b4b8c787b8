slicescope_library(recorder
    agent_call.cpp agent_link.cpp attachment.cpp command_run.cpp commands.cpp cupti_choice.cpp decoder.cpp
    fault_sampler.cpp fault_watch.cpp dormant_run.cpp recent_events.cpp recording.cpp stop_signals.cpp target_choice.cpp
    USES slicescope_attach slicescope_events slicescope_system slicescope_wire Threads::Threads)
add_dependencies(slicescope_recorder slicescope_agent)
