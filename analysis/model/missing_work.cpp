#include <type_traits>

#include "analysis/model/trace_builder.h"

namespace slicescope {
namespace {

/// In place of the start of a call's work.
constexpr Nanos kNoWork = kAllTime.end;

class Accountant {
public:
    Accountant(const Trace& trace, ProcessId process)
        : trace_(trace), process_(process), calls_(trace.host(process).calls()), hasWork_(calls_.size()) {}

    MissingWork run() {
        bool isMatchable = true;
        forEachWork([&]<class Work>(const Work& work, const Call* call) {
            if (call != nullptr) {
                hasWork_[call - calls_.data()] = true;
            }
            isMatchable = isMatchable && (work.correlation != 0 || !std::is_same_v<Work, Kernel>);
        });
        std::vector<const Call*> launches = isMatchable ? launchesWithoutWork() : std::vector<const Call*>();
        if (!launches.empty() && hasOurEdges()) {
            excuseEdges(launches);
        }
        if (launches.empty()) {
            return {};
        }
        const Nanos capturesEnd = unseenCapturesEnd();
        const std::int64_t unaccounted =
            std::ranges::count_if(launches, [&](const Call* launch) { return launch->start < capturesEnd; });
        return {std::ssize(launches) - unaccounted, unaccounted, unknownTimeOf(launches)};
    }

private:
    template <class Visit>
    void forEachWork(Visit visit) const {
        for (const GpuProcess& gpuProcess : trace_.gpuProcesses()) {
            if (gpuProcess.process() != process_) {
                continue;
            }
            for (const Kernel& kernel : gpuProcess.kernels()) {
                visit(kernel, gpuProcess.callOf(kernel));
            }
            for (const Transfer& transfer : gpuProcess.transfers()) {
                visit(transfer, gpuProcess.callOf(transfer));
            }
        }
    }

    bool isLaunch(const Call& call) const {
        return trace_.kindOf(call) == CallKind::Launch || trace_.kindOf(call) == CallKind::GraphLaunch;
    }

    /// In order, and outside captures. A driver call within a runtime call is one launch with it.
    std::vector<const Call*> launchesWithoutWork() const {
        std::vector<const Call*> launches;
        std::vector<const Call*> outermost(trace_.catalog().threads().size());
        int captures = 0;
        for (const Call& call : calls_) {
            const CallKind kind = trace_.kindOf(call);
            if (!isLaunch(call) && kind != CallKind::BeginCapture && kind != CallKind::EndCapture) {
                continue;
            }
            const bool hasWork = hasWork_[&call - calls_.data()];
            if (const Call* outer = outermost[call.thread]; outer != nullptr && call.end <= outer->end) {
                if (hasWork && !launches.empty() && launches.back() == outer) {
                    launches.pop_back();
                }
                continue;
            }
            outermost[call.thread] = &call;
            if (kind == CallKind::BeginCapture) {
                captures += call.result == 0 ? 1 : 0;
            } else if (kind == CallKind::EndCapture && captures > 0) {
                --captures;
            } else if (kind == CallKind::EndCapture && call.result == 0) {
                // The capture began before the trace did.
                launches.clear();
            } else if (isLaunch(call) && !hasWork && captures == 0 && call.result == 0 &&
                       call.correlation != 0) {
                launches.push_back(&call);
            }
        }
        return launches;
    }

    bool isOurRecording() const { return trace_.catalog().fact(process_, facts::kCallRecords).has_value(); }

    bool hasOurEdges() const {
        return isOurRecording() || std::ranges::count(trace_.catalog().problems(), "cut", &Problem::kind) > 0;
    }

    /// Recordings of formats 1 and 2 lack the calls of a capture, which ends before its graph is launched.
    Nanos unseenCapturesEnd() const {
        const auto graph = std::ranges::find_if(
            calls_, [&](const Call& call) { return trace_.kindOf(call) == CallKind::GraphLaunch; });
        const bool isBlind =
            isOurRecording() && !trace_.catalog().fact(process_, facts::kCaptureCalls).has_value();
        return isBlind && graph != calls_.end() ? graph->start : kAllTime.start;
    }

    /// A stretch of unbroken recording.
    struct Stretch {
        Nanos start = 0;
        Nanos end = 0;
        /// A launch within this should have its work, whatever the edges cut off.
        Span inner{kAllTime.end, kAllTime.end};
        Nanos lastWorkStart = kAllTime.start;
        /// The records of kernels are turned off before those of copies, which may then go on alone.
        Nanos lastKernelStart = kAllTime.end;
    };

    /// Calls are recorded from a little before the GPU's work until a little after it, and at the end some
    /// work is still queued: all that was launched after the work that was running then.
    void excuseEdges(std::vector<const Call*>& launches) const {
        std::vector<Stretch> stretches;
        trace_.host(process_).paused().forEachHole(kAllTime, [&](Span span) {
            stretches.push_back({span.start, span.end});
        });
        const auto stretchOf = [&](const Call* call) {
            const auto found = std::ranges::upper_bound(stretches, call->start, {}, &Stretch::end);
            return found != stretches.end() && found->start <= call->start ? &*found : nullptr;
        };
        forEachWork([&]<class Work>(const Work& work, const Call* call) {
            if (Stretch* stretch = call != nullptr ? stretchOf(call) : nullptr) {
                if (Nanos& last = stretch->lastKernelStart; std::is_same_v<Work, Kernel>) {
                    last = last == kAllTime.end ? work.start : std::max(last, work.start);
                }
                stretch->inner.start = std::min(stretch->inner.start, call->start);
                stretch->lastWorkStart = std::max(stretch->lastWorkStart, work.start);
            }
        });
        forEachWork([&](const auto& work, const Call* call) {
            if (Stretch* stretch = call != nullptr ? stretchOf(call) : nullptr;
                stretch != nullptr &&
                work.end >= std::min(stretch->lastWorkStart, stretch->lastKernelStart)) {
                stretch->inner.end = std::min(stretch->inner.end, call->start);
            }
        });
        for (Stretch& stretch : stretches) {
            const bool hasWork = stretch.lastWorkStart != kAllTime.start;
            stretch.inner = {hasWork ? stretch.inner.start : stretch.start,
                             std::max(hasWork ? stretch.inner.end : stretch.start, finishedBefore(stretch))};
        }
        std::erase_if(launches, [&](const Call* launch) {
            const Stretch* stretch = stretchOf(launch);
            return stretch == nullptr || !stretch->inner.contains(launch->start);
        });
    }

    /// What was launched before this time had ended well before the stretch did, as the program's waits show.
    Nanos finishedBefore(const Stretch& stretch) const {
        // Ample for the agent to turn off the GPU's records and then the calls.
        constexpr Nanos kStopping = 50'000'000;
        // A wait for a stream or an event may be for an earlier frame of a pipeline, but of none this deep.
        constexpr int kDeepestPipeline = 16;
        const auto calls = startingIn(calls_, {stretch.start, stretch.end});
        int waits = 0;
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            if (trace_.kindOf(*call) == CallKind::Sync && call->end + kStopping < calls.back().start &&
                (++waits > kDeepestPipeline ||
                 trace_.catalog().functionName(call->function).ends_with("DeviceSynchronize"))) {
                return call->start;
            }
        }
        return kAllTime.start;
    }

    /// Each may have run until work that was launched after it began.
    SpanSet unknownTimeOf(std::span<const Call* const> launches) const {
        std::vector<Nanos> nextWork(launches.size(), kNoWork);
        forEachWork([&](const auto& work, const Call* call) {
            const auto after = std::ranges::lower_bound(launches, call != nullptr ? call : calls_.data());
            if (after != launches.begin()) {
                Nanos& start = nextWork[after - launches.begin() - 1];
                start = std::min(start, work.start);
            }
        });
        std::vector<Span> spans(launches.size());
        Nanos until = hullOfSorted(calls_).end;
        for (std::size_t index = launches.size(); index-- > 0;) {
            until = nextWork[index] != kNoWork ? nextWork[index] : until;
            spans[index] = {launches[index]->start, until};
        }
        return SpanSet::of(std::move(spans));
    }

    const Trace& trace_;
    const ProcessId process_;
    const std::span<const Call> calls_;
    /// By call.
    std::vector<bool> hasWork_;
};

}  // namespace

MissingWork findMissingWork(const Trace& trace, ProcessId process) {
    return trace.host(process).calls().empty() ? MissingWork() : Accountant(trace, process).run();
}

}  // namespace slicescope
