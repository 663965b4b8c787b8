#pragma once

#include <list>
#include <set>

#include "collector/recorder/agent_link.h"
#include "collector/recorder/capture_options.h"
#include "collector/recorder/cupti_choice.h"
#include "collector/recorder/stop_signals.h"
#include "collector/sources/chip_watch.h"
#include "collector/sources/gpu_users.h"
#include "collector/wire/environment.h"

namespace slicescope {

/// Moves the events of any number of agents to one sink, however those agents came to be connected.
class Recording {
public:
    using Clock = std::chrono::steady_clock;
    /// How long agents get for their last flush, and commands for their exit after a signal.
    static constexpr std::chrono::seconds kStopTimeout{5};

    Recording(const CaptureOptions& options, EventSink& sink);

    const CuptiChoice& cupti() const { return cupti_; }
    /// What every agent is told.
    wire::Variables instructions() const;
    StopSignals& signals() { return signals_; }

    /// Throws Error if CUPTI was asked for, and that process may not use it. Any thread may call it.
    void checkRightsOf(pid_t pid) const;

    void add(OpenFile socket, AgentLink::Origin origin);
    /// A problem that makes the trace incomplete. The user is told once.
    void noteLoss(Problem loss);
    /// For a recording that outlasts any number of programs.
    void forgetEndedLinks();

    /// Asks `isDone` after each round. Returns early with a signal to stop, if one comes.
    std::optional<StopSignal> serveUntil(const std::function<bool()>& isDone,
                                         Clock::time_point deadline = Clock::time_point::max());
    /// Collects the agents' last events and has them detach. A signal or `isHurried` cuts that short.
    void stopAgents(const std::function<bool()>& isHurried = {});
    /// Completes the catalog. `whyNoEvents` is used if no loss explains an empty recording.
    CaptureOutcome finish(const std::string& whyNoEvents);

    const std::list<AgentLink>& links() const { return links_; }
    bool allLinksEnded() const;
    bool readsSwitches() const { return chip_.readsSwitches(); }
    /// The sink is full, or whoever watches has seen enough.
    bool mustEnd() const { return !storageFailure_.empty() || isDismissed_; }

private:
    /// Returns whether more events are waiting.
    bool drainAndCommit();
    void reportProgress();
    bool sawCuda() const;
    /// When the first agent began to record. Empty while the trace would hold nothing of any program.
    std::optional<Nanos> recordedSince() const;
    void noteGpuUsers();

    const CaptureOptions& options_;
    EventSink& sink_;
    const CuptiChoice cupti_;
    StopSignals signals_;
    /// Null unless threads are recorded.
    const std::unique_ptr<ThreadWatch> threads_ =
        options_.recordsThreads ? std::make_unique<ThreadWatch>(sink_) : nullptr;
    const AgentLink::Handlers handlers_;
    std::list<AgentLink> links_;
    std::set<std::string> losses_;
    std::string storageFailure_;
    bool hasSeenCuda_ = false;
    bool isDismissed_ = false;
    bool isFinished_ = false;
    ChipWatch chip_{options_.chip, sink_, handlers_.onLoss, options_.warn};
    GpuUsers gpuUsers_;
    Clock::time_point nextCheckpoint_;
    Clock::time_point nextGpuUsers_;
    std::optional<Clock::time_point> saveAt_;
};

}  // namespace slicescope
