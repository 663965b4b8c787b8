#include "collector/recorder/recording.h"

#include <algorithm>

#include "collector/base/error.h"
#include "collector/platform/host_facts.h"
#include "collector/platform/privilege_remedy.h"
#include "collector/recorder/target_choice.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using Clock = Recording::Clock;

/// Far less than an agent's ring takes to fill.
constexpr auto kIdlePause = 10ms;
/// Bounds what is lost if the recorder is killed.
constexpr auto kCheckpointPeriod = 100ms;
/// Seldom, since it reads other processes' descriptors.
constexpr auto kGpuUsersPeriod = 1s;
/// A few of the agents' flush periods.
constexpr auto kSaveLag = 300ms;

/// Returns true at most once a period.
bool isDue(Clock::time_point& next, Clock::duration period) {
    if (Clock::now() < next) {
        return false;
    }
    next = Clock::now() + period;
    return true;
}

}  // namespace

Recording::Recording(const CaptureOptions& options, EventSink& sink)
    : options_(options),
      sink_(sink),
      cupti_(chooseCupti(options.cupti)),
      handlers_{[this](const Problem& loss) { noteLoss(loss); }, options.warn, cupti_.whyNoFallback,
                threads_.get()} {
    addHostFacts(sink_.catalog());
    sink_.catalog().setFact(facts::kMode, options_.isLight ? RecordingMode::Light : RecordingMode::Default);
}

wire::Variables Recording::instructions() const {
    wire::Variables variables = cupti_.environment;
    variables[wire::kTracerVariable] = nameOf(options_.tracer);
    variables[wire::kLightVariable] = options_.isLight ? "1" : "";
    variables[wire::kStacksVariable] = options_.recordsThreads ? "1" : "";
    variables[wire::kProfilerRangeVariable] = options_.awaitsProfilerStart ? "1" : "";
    variables[wire::kMemoryVariable] = nameOf(options_.memoryMode);
    return variables;
}

void Recording::checkRightsOf(pid_t pid) const {
    if (options_.tracer != TracerKind::Cupti || cupti_.driverVersion == 0) {
        return;
    }
    if (const std::optional<std::string> cause = whyTargetCannotBeProfiled(pid, cupti_.driverVersion)) {
        throw Error("cannot attach to " + labelOf(pid) + ": " + *cause + " Or use --tracer hooks.");
    }
}

void Recording::add(OpenFile socket, AgentLink::Origin origin) {
    links_.emplace_back(std::move(socket), origin, sink_, handlers_);
}

void Recording::forgetEndedLinks() {
    hasSeenCuda_ = sawCuda();
    links_.remove_if([](const AgentLink& link) { return link.ended(); });
}

void Recording::noteLoss(Problem loss) {
    constexpr std::size_t kMostRemembered = 1024;
    loss.isLoss = true;
    // Whatever could not be attached to is tried again.
    loss.isPassing |= options_.staysOn && loss.process == kNone;
    sink_.catalog().addProblem(loss);
    if (losses_.size() == kMostRemembered) {
        losses_.clear();
    }
    if (losses_.insert(loss.message).second) {
        options_.warn(loss.message);
    }
}

std::optional<StopSignal> Recording::serveUntil(const std::function<bool()>& isDone,
                                                Clock::time_point deadline) {
    while (true) {
        const bool isBehind = !isFinished_ && drainAndCommit();
        if (isDone() || Clock::now() >= deadline) {
            return std::nullopt;
        }
        const std::optional<StopSignal> signal = signals_.waitFor(isBehind ? 0ms : kIdlePause);
        if (signal && signal->number != SIGUSR1) {
            return signal;
        }
        if (signal && !saveAt_) {
            saveAt_ = Clock::now() + kSaveLag;
        }
    }
}

bool Recording::drainAndCommit() {
    bool isBehind = false;
    try {
        for (AgentLink& link : links_) {
            isBehind |= link.drain();
        }
        if (threads_) {
            threads_->collect();
        }
        if (isDue(nextGpuUsers_, kGpuUsersPeriod)) {
            gpuUsers_.sample();
            noteGpuUsers();
        }
        if (isDue(nextCheckpoint_, kCheckpointPeriod)) {
            chip_.collect(recordedSince());
            if (sawCuda()) {
                sink_.flush();
            }
            reportProgress();
        }
    } catch (const StorageFull& full) {
        storageFailure_ = full.what();
    }
    return isBehind;
}

void Recording::reportProgress() {
    if (saveAt_ && Clock::now() >= *saveAt_) {
        saveAt_.reset();
        if (options_.onSaveSignal) {
            options_.onSaveSignal();
        } else {
            options_.warn("SIGUSR1 is ignored: it saves a trace only with --keep-last.");
        }
    }
    if (options_.onProgress && !isDismissed_) {
        std::vector<LiveProcess> live;
        for (const AgentLink& link : links_) {
            if (link.isRecording()) {
                live.push_back({link.process(), link.withheldSince(), link.isBehind()});
            }
        }
        isDismissed_ = !options_.onProgress(live);
    }
}

void Recording::stopAgents(const std::function<bool()>& isHurried) {
    isDismissed_ = true;
    for (const AgentLink& link : links_) {
        link.askToStop();
    }
    serveUntil([&] { return (isHurried && isHurried()) || allLinksEnded(); }, Clock::now() + kStopTimeout);
    for (AgentLink& link : links_) {
        link.abandon();
    }
    // Not sooner, or the agents' last kernels would lie outside the recorded stays.
    chip_.stop();
}

CaptureOutcome Recording::finish(const std::string& whyNoEvents) {
    isFinished_ = true;
    try {
        if (threads_) {
            threads_->finish();
        }
        chip_.finish(recordedSince());
    } catch (const StorageFull& full) {
        storageFailure_ = full.what();
    }
    noteGpuUsers();
    sink_.catalog().setComplete(losses_.empty());
    if (sawCuda()) {
        return {"", storageFailure_};
    }
    return {losses_.empty() ? whyNoEvents : "see above for the cause.", storageFailure_};
}

bool Recording::allLinksEnded() const { return std::ranges::all_of(links_, &AgentLink::ended); }

bool Recording::sawCuda() const { return hasSeenCuda_ || std::ranges::any_of(links_, &AgentLink::sawCuda); }

std::optional<Nanos> Recording::recordedSince() const {
    if (options_.chip.isLive || options_.staysOn) {
        return 0;
    }
    std::optional<Nanos> earliest;
    for (const AgentLink& link : links_) {
        if (const Nanos since = sink_.catalog().fact(link.process(), facts::kRecordingSince).value_or(0);
            since > 0) {
            earliest = std::min(earliest.value_or(since), since);
        }
    }
    return sawCuda() ? earliest : std::nullopt;
}

void Recording::noteGpuUsers() {
    std::set<pid_t> recorded;
    for (const AgentLink& link : links_) {
        if (link.sawCuda() || !link.ended()) {
            recorded.insert(link.pid());
        }
    }
    sink_.catalog().setFact(facts::kOtherGpuUsers, gpuUsers_.listOthers(recorded));
}

}  // namespace slicescope
