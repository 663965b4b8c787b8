#include "collector/recorder/attachment.h"

#include <algorithm>
#include <future>

#include "collector/attach/target.h"
#include "collector/base/error.h"
#include "collector/recorder/agent_call.h"
#include "collector/recorder/recording.h"
#include "collector/recorder/target_choice.h"
#include "collector/sources/gpu_users.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using Clock = Recording::Clock;

/// Short, to miss little of a program that is waited for.
constexpr auto kNameSearchPeriod = 50ms;
/// Looking for CUDA in every process costs more than comparing names.
constexpr auto kFullSearchPeriod = 1s;
/// Unless told to wait, how long the duration's start is put off for an agent that is not yet recording.
constexpr auto kStartTimeout = 10s;
/// An agent usually starts sooner.
constexpr auto kSilenceBeforeAHint = 3s;

class Attachment {
public:
    Attachment(const Targets& targets, const CaptureOptions& options, EventSink& sink)
        : targets_(targets), options_(options), catalog_(sink.catalog()), recording_(options, sink) {}

    CaptureOutcome run() {
        // Once now, so that a mistake shows at once, and again after the delay.
        std::vector<pid_t> pids = requireTargets();
        if (options_.delay > 0s) {
            const auto mustEnd = [this] { return recording_.mustEnd(); };
            if (recording_.serveUntil(mustEnd, Clock::now() + options_.delay) || mustEnd()) {
                return recording_.finish("it was stopped before the --delay was over.");
            }
            pids = requireTargets();
        }
        for (const pid_t pid : pids) {
            call(pid);
        }
        if (options_.staysOn) {
            std::ranges::copy_if(targets_.words, std::back_inserter(awaited_), std::not_fn(asPid));
            search();
        } else if (targets_.waits) {
            awaited_ = targets_.words;
            search();
        }
        if (isSearching() && called_.empty()) {
            options_.warn("waiting for " + (targets_.all ? "a CUDA process" : "'" + awaited_.front() + "'") +
                          ".");
        }
        recording_.serveUntil([this] { return step(); });
        // A borrowed thread must be given back, whatever the hurry.
        recording_.serveUntil([this] { return collectCalls(); });
        recording_.stopAgents();
        notePauses();
        return recording_.finish(explainEmptiness());
    }

private:
    struct Retry {
        Clock::time_point at;
        Clock::duration wait = 2s;
    };

    std::vector<pid_t> requireTargets() const {
        if (targets_.waits) {
            return {};
        }
        std::vector<pid_t> pids = targets_.all ? findCudaProcesses() : std::vector<pid_t>();
        if (targets_.all && pids.empty()) {
            throw Error(explainNoCudaProcess() + ", or pass --wait.");
        }
        for (const std::string& word : targets_.words) {
            if (!options_.staysOn || asPid(word)) {
                pids.push_back(requireTarget(word));
                recording_.checkRightsOf(pids.back());
            }
        }
        return pids;
    }

    /// On a thread of its own: a safe moment can be slow to come, and the others' rings must be drained.
    void call(pid_t pid) {
        if (!called_.insert(pid).second) {
            return;
        }
        calledAt_ = Clock::now();
        calls_.emplace(
            pid,
            std::async(std::launch::async, [this, pid, instructions = recording_.instructions()]() mutable {
                attach::checkTarget(pid);
                recording_.checkRightsOf(pid);
                instructions[wire::kDrainCheckVariable] =
                    options_.tracer == TracerKind::Cupti && options_.checksDrain && !everyGpuIdlesAtTimes()
                        ? "1"
                        : "";
                instructions[wire::kReaderVariable] =
                    options_.recordsThreads && !mayReadMemoryOf(pid) ? "1" : "";
                return callAgent(pid, options_.agent, instructions);
            }));
    }

    /// Returns whether none is left.
    bool collectCalls() {
        for (auto entry = calls_.begin(); entry != calls_.end();) {
            if (entry->second.wait_for(0s) != std::future_status::ready) {
                ++entry;
                continue;
            }
            try {
                AgentCall call = entry->second.get();
                recording_.add(std::move(call.socket), AgentLink::Origin::Attached);
                if (call.pause) {
                    pauses_[entry->first] = *call.pause;
                }
            } catch (const Error& error) {
                recording_.noteLoss({"not_attached", 1, error.what()});
            }
            entry = calls_.erase(entry);
        }
        return calls_.empty();
    }

    bool isSearching() const { return !awaited_.empty() || (targets_.all && targets_.waits); }

    /// Takes every process that fits, and after a failure tries again, each time less soon.
    void searchOnAndOn() {
        nextSearch_ = Clock::now() + kFullSearchPeriod;
        const auto isBusy = [this](pid_t pid) {
            return calls_.contains(pid) || std::ranges::count(recording_.links(), pid, &AgentLink::pid) > 0;
        };
        std::vector<pid_t> users = targets_.all ? findCudaProcesses() : std::vector<pid_t>();
        for (const std::string& name : awaited_) {
            std::ranges::copy(findCudaProcessesNamed(name), std::back_inserter(users));
        }
        std::erase_if(retries_,
                      [&](const auto& entry) { return std::ranges::count(users, entry.first) == 0; });
        std::erase_if(called_, std::not_fn(isBusy));
        std::erase_if(pauses_, [&](const auto& entry) { return !isBusy(entry.first); });
        for (const pid_t pid : users) {
            Retry& retry = retries_[pid];
            if (isBusy(pid)) {
                retry.at = Clock::now() + retry.wait;
            } else if (Clock::now() >= retry.at) {
                retry.wait = std::min<Clock::duration>(2 * retry.wait, 1h);
                retry.at = Clock::now() + retry.wait;
                call(pid);
            }
        }
    }

    void search() {
        if (options_.staysOn) {
            return searchOnAndOn();
        }
        nextSearch_ = Clock::now() + (targets_.all ? Clock::duration(kFullSearchPeriod) : kNameSearchPeriod);
        if (targets_.all) {
            const std::vector<pid_t> users = findCudaProcesses();
            // So that a pid that is used again counts as new.
            std::erase_if(called_,
                          [this](pid_t pid) { return !calls_.contains(pid) && !attach::hasLoadedCuda(pid); });
            std::ranges::for_each(users, [this](pid_t pid) { call(pid); });
        }
        std::erase_if(awaited_, [this](const std::string& word) {
            try {
                const std::optional<pid_t> pid = findTarget(word);
                if (pid) {
                    call(*pid);
                }
                return pid.has_value();
            } catch (const Error& error) {
                recording_.noteLoss({"not_attached", 1, error.what()});
                return true;
            }
        });
    }

    /// Returns whether the recording is over.
    bool step() {
        if (isSearching() && Clock::now() >= nextSearch_) {
            search();
        }
        const bool isIdle = collectCalls() && recording_.allLinksEnded();
        announce();
        notePauses();
        if (options_.staysOn || targets_.outlastsThem) {
            std::erase_if(announced_, [](const AgentLink* link) { return link->ended(); });
            recording_.forgetEndedLinks();
        }
        const bool expectsMore = !awaited_.empty() || targets_.outlastsThem || (isSearching() && !startedAt_);
        return recording_.mustEnd() || (isIdle && !expectsMore) || isDurationOver();
    }

    void announce() {
        for (const AgentLink& link : recording_.links()) {
            if (link.isRecording() && announced_.insert(&link).second) {
                startedAt_ = startedAt_.value_or(Clock::now());
                if (!options_.onProgress) {
                    options_.warn("recording " + labelOf(link.pid()) +
                                  (options_.duration ? "." : ". Ctrl+C stops."));
                }
            }
        }
        if (!startedAt_ && !recording_.allLinksEnded() && Clock::now() > calledAt_ + kSilenceBeforeAHint &&
            !std::exchange(gaveHint_, true)) {
            options_.warn(options_.awaitsProfilerStart
                              ? "waiting for a call of cudaProfilerStart."
                              : "waiting for the program to start CUDA, or for the work on its GPU to end.");
        }
    }

    bool isDurationOver() const {
        const bool waitsLong =
            !targets_.outlastsThem && !options_.staysOn && (targets_.waits || options_.awaitsProfilerStart);
        if (!options_.duration || (!startedAt_ && waitsLong)) {
            return false;
        }
        const Clock::time_point latestStart = called_.empty() ? calledAt_ : calledAt_ + kStartTimeout;
        return Clock::now() >= startedAt_.value_or(latestStart) + *options_.duration;
    }

    void notePauses() {
        for (const AgentLink& link : recording_.links()) {
            if (const auto pause = pauses_.find(link.pid());
                pause != pauses_.end() && link.process() != kNone) {
                catalog_.setFact(link.process(), facts::kAttachPause, pause->second.count());
                pauses_.erase(pause);
            }
        }
    }

    std::string explainEmptiness() const {
        if (recording_.links().empty() && !startedAt_) {
            return "no process appeared.";
        }
        if (!startedAt_) {
            return options_.awaitsProfilerStart ? "the program never called cudaProfilerStart."
                                                : "the program has loaded CUDA, but has not started it.";
        }
        return "CUDA was given no work meanwhile. Record for longer, or while the program is busy.";
    }

    const Targets& targets_;
    const CaptureOptions& options_;
    Catalog& catalog_;
    Recording recording_;
    std::vector<std::string> awaited_;
    std::set<pid_t> called_;
    std::map<pid_t, Retry> retries_;
    std::map<pid_t, std::future<AgentCall>> calls_;
    std::map<pid_t, std::chrono::nanoseconds> pauses_;
    std::set<const AgentLink*> announced_;
    Clock::time_point calledAt_ = Clock::now();
    Clock::time_point nextSearch_;
    std::optional<Clock::time_point> startedAt_;
    bool gaveHint_ = false;
};

}  // namespace

CaptureOutcome attachTo(const Targets& targets, const CaptureOptions& options, EventSink& sink) {
    return Attachment(targets, options, sink).run();
}

}  // namespace slicescope
