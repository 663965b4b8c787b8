#pragma once

#include "collector/recorder/commands.h"
#include "collector/recorder/recording.h"
#include "collector/wire/socket.h"

namespace slicescope {

/// Runs commands side by side, and records their CUDA activity and their children's.
class CommandRun {
public:
    /// Starts them. Throws Error if one cannot start.
    CommandRun(const std::vector<Command>& commands, const CaptureOptions& options, EventSink& sink);

    /// Until all have ended, the duration is over or a signal asks to stop. Throws Error if the sink fails.
    CaptureOutcome record();
    /// Waits for those that outlive the recording. Returns the first status that is not zero.
    int awaitCommands();
    /// Sends them SIGTERM instead, unless they have had a signal, and waits a few seconds.
    void endCommands();

private:
    using Clock = Recording::Clock;

    wire::Variables agentEnvironment() const;
    void acceptAgents();
    void passOn(const StopSignal& signal, bool isHurried);
    void noteExitStatuses();
    std::string explainEmptiness() const;

    const CaptureOptions& options_;
    Catalog& catalog_;
    Recording recording_;
    const Clock::time_point startAt_ = Clock::now() + options_.delay;
    const std::string socketName_ = wire::freshSocketName("slicescope-");
    OpenFile listener_ = wire::listenAt(socketName_);
    Commands commands_;
    /// The recorded processes that were still running when the recording ended.
    std::set<pid_t> survivors_;
    bool wasSignalled_ = false;
};

}  // namespace slicescope
