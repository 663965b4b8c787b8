slicescope_library(recorder
    agent_link.cpp commands.cpp cupti_choice.cpp decoder.cpp recorder.cpp stop_signals.cpp
    USES slicescope_events slicescope_system slicescope_wire)
add_dependencies(slicescope_recorder slicescope_agent)
