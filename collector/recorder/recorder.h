#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "collector/events/event_sink.h"
#include "collector/recorder/commands.h"

namespace slicescope {

struct RecordOptions {
    /// They run side by side.
    std::vector<Command> commands;
    /// The agent library.
    std::filesystem::path agent;
    /// Overrides the choice of libcupti.
    std::filesystem::path cupti;
    /// Receives one line for each thing that the user should know at once.
    std::function<void(const std::string&)> warn;
};

struct RecordOutcome {
    /// The first status of the commands that is not zero.
    int status = 0;
    /// Empty if something was recorded. If not, the sink has had no checkpoint.
    std::string whyEmpty;
};

/// Where the agent is, in a build tree or an installation. Throws Error if it is missing.
std::filesystem::path agentBesideExecutable();

/// Runs the commands and feeds their CUDA activity, and their children's, to the sink, until all have
/// ended or a signal asks to stop. Throws Error if a command cannot start or the sink fails.
RecordOutcome record(const RecordOptions& options, EventSink& sink);

}  // namespace slicescope
