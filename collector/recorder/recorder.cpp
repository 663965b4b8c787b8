#include "collector/recorder/recorder.h"

#include <algorithm>
#include <list>
#include <random>
#include <set>

#include "collector/recorder/agent_link.h"
#include "collector/recorder/cupti_choice.h"
#include "collector/recorder/stop_signals.h"
#include "collector/system/cuda_search.h"
#include "collector/system/gpu_users.h"
#include "collector/system/host_facts.h"
#include "collector/system/processes.h"
#include "collector/wire/environment.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kIdlePause = 20ms;
constexpr auto kCheckpointPeriod = 500ms;
constexpr auto kGpuUsersPeriod = 1s;
/// After a signal: how long agents get for their last flush, and then commands for their exit.
constexpr auto kStopPatience = 5s;

/// Returns true at most once a period.
bool isDue(Clock::time_point& next, Clock::duration period) {
    if (Clock::now() < next) {
        return false;
    }
    next = Clock::now() + period;
    return true;
}

std::string freshSocketName() {
    return "slicescope-" + std::to_string(getpid()) + "-" + std::to_string(std::random_device()());
}

class Recording {
public:
    Recording(const RecordOptions& options, EventSink& sink)
        : options_(options), sink_(sink), catalog_(sink.catalog()), cupti_(chooseCupti(options.cupti)) {}

    RecordOutcome run() {
        addHostFacts(catalog_);
        if (!cupti_.hasDriver) {
            // The commands run all the same: one may bring its own library path.
            options_.warn(explainMissingDriver());
        }
        const std::optional<StopSignal> signal = serveUntil(
            [this] { return commands_.running().empty() && allLinksEnded(); }, Clock::time_point::max());
        if (signal) {
            stop(*signal);
        }
        noteGpuUsers();
        noteExitStatuses();
        catalog_.setComplete(losses_.empty());
        return {commands_.status(), sawCuda() ? "" : explainEmptiness()};
    }

private:
    Environment agentEnvironment() const {
        Environment environment = cupti_.environment;
        environment["CUDA_INJECTION64_PATH"] = options_.agent;
        environment["NVTX_INJECTION64_PATH"] = options_.agent;
        environment[wire::kSocketVariable] = socketName_;
        return environment;
    }

    /// Returns early with the signal, if one comes.
    std::optional<StopSignal> serveUntil(const std::function<bool()>& isDone, Clock::time_point deadline) {
        while (true) {
            // Reaping comes first: an agent that connected before its process ended is then accepted.
            commands_.reap();
            acceptAgents();
            bool isBehind = false;
            for (AgentLink& link : links_) {
                isBehind |= link.drain();
            }
            if (isDone() || Clock::now() >= deadline) {
                return std::nullopt;
            }
            if (isDue(nextGpuUsers_, kGpuUsersPeriod)) {
                gpuUsers_.sample();
                noteGpuUsers();
            }
            if (sawCuda() && isDue(nextCheckpoint_, kCheckpointPeriod)) {
                sink_.checkpoint();
            }
            if (const std::optional<StopSignal> signal = signals_.waitFor(isBehind ? 0ms : kIdlePause)) {
                return signal;
            }
        }
    }

    void acceptAgents() {
        while (wire::Descriptor socket = wire::acceptFrom(listener_)) {
            links_.emplace_back(
                std::move(socket), sink_, [this](const Problem& loss) { noteLoss(loss); },
                cupti_.whyNoFallback);
        }
    }

    /// The agents flush first and the programs get the signal afterwards, since it may kill them on
    /// the spot. A second signal ends the wait.
    void stop(const StopSignal& signal) {
        acceptAgents();
        listener_ = wire::Descriptor();
        std::set<pid_t> targets;
        for (const AgentLink& link : links_) {
            if (!link.ended()) {
                link.askToStop();
                targets.insert(link.pid());
            }
        }
        const bool isHurried =
            serveUntil([this] { return allLinksEnded(); }, Clock::now() + kStopPatience).has_value();
        for (AgentLink& link : links_) {
            link.abandon();
        }
        for (const pid_t pid : commands_.running()) {
            targets.insert(pid);
        }
        // Settled before any is signalled: the death of a shell would disown its children.
        std::erase_if(targets,
                      [&](pid_t pid) { return signal.fromTerminal || !descendsFromThisProcess(pid); });
        for (const pid_t pid : targets) {
            kill(pid, signal.number);
        }
        if (!isHurried) {
            serveUntil([this] { return commands_.running().empty(); }, Clock::now() + kStopPatience);
        }
        for (const pid_t pid : commands_.running()) {
            options_.warn("process " + std::to_string(pid) + " is still running, and is no longer recorded.");
        }
    }

    bool allLinksEnded() const { return std::ranges::all_of(links_, &AgentLink::ended); }
    bool sawCuda() const { return std::ranges::any_of(links_, &AgentLink::sawCuda); }

    void noteLoss(const Problem& loss) {
        catalog_.addProblem(loss);
        if (losses_.insert(loss.message).second) {
            options_.warn(loss.message);
        }
    }

    void noteGpuUsers() {
        std::set<pid_t> recorded;
        for (const AgentLink& link : links_) {
            if (link.sawCuda() || !link.ended()) {
                recorded.insert(link.pid());
            }
        }
        catalog_.setFact(kNone, "other_gpu_users", gpuUsers_.listOthers(recorded));
    }

    /// An agent sees only a call of exit(). For our own children we know of signals and _exit too.
    void noteExitStatuses() {
        for (const Commands::Child& child : commands_.children()) {
            const auto last = std::ranges::find(links_.rbegin(), links_.rend(), child.pid, &AgentLink::pid);
            if (child.status && last != links_.rend() && last->process() != kNone) {
                catalog_.setFact(last->process(), "exit_status", std::to_string(*child.status));
            }
        }
    }

    std::string explainEmptiness() const {
        if (!losses_.empty()) {
            return "see above for the cause.";
        }
        std::string causes;
        for (const Commands::Child& child : commands_.children()) {
            // A shell's statuses for a command that it cannot execute, or cannot find.
            const bool neverStarted = child.status == 126 || child.status == 127;
            causes += (causes.empty() ? "`" : ", and `") + child.command.text + "` ";
            causes +=
                neverStarted ? "could not start" : (links_.empty() ? "never used CUDA" : "gave CUDA no work");
        }
        return causes + ".";
    }

    const RecordOptions& options_;
    EventSink& sink_;
    Catalog& catalog_;
    const CuptiChoice cupti_;
    const std::string socketName_ = freshSocketName();
    wire::Descriptor listener_ = wire::listenAt(socketName_);
    StopSignals signals_;
    Commands commands_{options_.commands, agentEnvironment(), signals_.originalMask()};
    std::list<AgentLink> links_;
    std::set<std::string> losses_;
    GpuUsers gpuUsers_;
    Clock::time_point nextCheckpoint_;
    Clock::time_point nextGpuUsers_;
};

}  // namespace

std::filesystem::path agentBesideExecutable() {
    std::filesystem::path agent =
        std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
        "lib/libslicescope-agent.so";
    if (access(agent.c_str(), R_OK) != 0) {
        throw Error("cannot record: " + agent.string() +
                    " is missing. Keep the lib folder beside the bin folder that holds slicescope.");
    }
    return agent;
}

RecordOutcome record(const RecordOptions& options, EventSink& sink) { return Recording(options, sink).run(); }

}  // namespace slicescope
