#include "analysis/features/frames/frames.h"

#include "analysis/features/frames/frame_timing.h"
#include "analysis/features/frames/launch_frames.h"
#include "analysis/features/frames/range_frames.h"
#include "analysis/model/names.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

using namespace frames;
using Origin = FrameSeries::Origin;

Nanos gpuTimeOf(const FrameSeries& series) {
    Nanos sum = 0;
    for (const Frame& frame : series.frames) {
        sum += frame.onGpu + frame.copying;
    }
    return sum;
}

std::vector<DraftSeries> draftLane(const WorkList& list, const Lane& lane, const std::vector<bool>& strangers,
                                   const std::string& wanted) {
    const RangeFrames ranges(list, lane, strangers);
    std::vector<DraftSeries> series = wanted.empty() ? ranges.certain() : ranges.named(wanted);
    return series.empty() && wanted.empty() ? ranges.weighAgainst(draftFromLaunches(list, lane)) : series;
}

bool hasTorchSteps(const Trace& trace, ProcessId process) {
    return std::ranges::any_of(trace.host(process).ranges(), [&](const Range& range) {
        return trace.catalog().text(range.name).starts_with(kTorchStep);
    });
}

std::vector<DraftSeries> draftAll(const WorkList& list, const std::string& wanted) {
    std::vector<bool> launches(list.trace().catalog().threads().size());
    std::vector<DraftSeries> series;
    // The program has told PyTorch where its steps end, whichever threads work for them.
    if ((wanted.empty() || wanted == kTorchStep) &&
        hasTorchSteps(list.trace(), list.gpuProcess().process())) {
        series = draftLane(list, wholeLane(list), launches, kTorchStep);
    }
    if (!series.empty()) {
        return series;
    }
    const std::vector<Lane> lanes = findLanes(list);
    for (const Lane& lane : lanes) {
        for (const ThreadId thread : lane.threads) {
            if (thread != kNone) {
                launches[thread] = true;
            }
        }
    }
    const auto addEach = [&](auto draft) {
        for (const Lane& lane : series.empty() ? std::span(lanes) : std::span<const Lane>()) {
            std::ranges::move(draft(lane), std::back_inserter(series));
        }
    };
    addEach([&](const Lane& lane) { return draftLane(list, lane, launches, wanted); });
    if (wanted == kStep || wanted == "token") {
        addEach([&](const Lane& lane) { return draftLane(list, lane, launches, ""); });
        std::erase_if(series, [&](const DraftSeries& one) { return one.name != wanted; });
    }
    if (!wanted.empty()) {
        addEach([&](const Lane& lane) { return draftFromKernel(list, lane, wanted); });
    }
    return series;
}

Span lifeOf(const FrameSeries& series) { return {series.steady().front().start, series.frames.back().end}; }

/// A tuner compiles and loads each variant that it times. A program's own loop has its code once it is warm.
bool isTuning(const Trace& trace, const FrameSeries& series) {
    const auto loads =
        std::ranges::count_if(startingIn(trace.host(series.process).calls(), lifeOf(series)),
                              [&](const Call& call) { return trace.kindOf(call) == CallKind::ModuleLoad; });
    return series.origin == Origin::LaunchPattern && loads >= 2;
}

/// Set-up repeats things too, but is over before the real work begins. The series are sorted by their work.
void dropIncidental(const Trace& trace, std::vector<FrameSeries>& series) {
    constexpr std::size_t kMostSeries = 16;
    const Nanos lastBegins = lifeOf(*std::ranges::max_element(series, {}, [](const FrameSeries& one) {
                                 return lifeOf(one).start;
                             })).start;
    std::erase_if(
        series, [&](const FrameSeries& one) { return lifeOf(one).end < lastBegins && isTuning(trace, one); });
    const Nanos mostWork = gpuTimeOf(series.front());
    const Span main = lifeOf(series.front());
    std::erase_if(series, [&](const FrameSeries& one) {
        const bool isAmid = 2 * lifeOf(one).clippedTo(main).length() >= lifeOf(one).length();
        return gpuTimeOf(one) < mostWork / (isAmid ? 200 : one.origin == Origin::Nvtx ? 8 : 3);
    });
    series.resize(std::min(series.size(), kMostSeries));
}

void numberNamesakes(std::span<FrameSeries> series) {
    for (std::size_t index = series.size(); index-- > 0;) {
        const auto same = [&](const FrameSeries& other) { return other.name == series[index].name; };
        if (const auto earlier = std::ranges::count_if(series.first(index), same); earlier > 0) {
            series[index].name += " (" + std::to_string(earlier + 1) + ")";
        }
    }
}

/// What was launched on both sides of a pause of the recording is parts of two frames. Unless most frames are
/// like that: then the program pauses within each.
void dropCutByPauses(const WorkList& list, DraftSeries& series) {
    const SpanSet& paused = list.trace().host(list.gpuProcess().process()).paused();
    const auto isCut = [&](const Draft& draft) {
        const Span launching{draft.start, list[draft.work.back()].issued()};
        const auto met = touching(paused.spans(), launching);
        // With no call, work counts as issued when it starts, which may be within the pause.
        return !met.empty() && met.front().end <= launching.end;
    };
    if (!paused.empty() && 2 * std::ranges::count_if(series.drafts, isCut) < std::ssize(series.drafts)) {
        std::erase_if(series.drafts, isCut);
    }
}

/// The loops of one process on one GPU, before they are timed.
struct Drafted {
    std::optional<WorkList> list;
    std::vector<DraftSeries> series;
};

std::vector<FrameSeries> seriesOf(const Drafted& drafts, const Sharing& sharing, GpuProcessId gpuProcess,
                                  const std::string& wanted) {
    const WorkList& list = *drafts.list;
    const Trace& trace = list.trace();
    const FrameTimer timer(list, sharing, gpuProcess);
    std::vector<FrameSeries> series;
    for (const DraftSeries& drafted : drafts.series) {
        series.push_back({list.gpuProcess().process(),
                          printable(drafted.name),
                          drafted.isFromRanges ? Origin::Nvtx : Origin::LaunchPattern,
                          {},
                          gpuProcess});
        timer.time(drafted.drafts, series.back());
        measurePeriods(trace, series.back());
    }
    std::ranges::stable_sort(series, std::greater(), gpuTimeOf);
    if (wanted.empty() && !series.empty()) {
        dropIncidental(trace, series);
    }
    return series;
}

}  // namespace

std::optional<Nanos> periodOf(std::span<const Frame> frames) {
    Nanos sum = 0;
    std::int64_t count = 0;
    for (const Frame& frame : frames) {
        sum += frame.period.value_or(0);
        count += frame.period ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
}

std::vector<FrameSeries> findFrames(const Trace& trace, const std::function<const Sharing&()>& sharing,
                                    std::span<const std::string> wanted) {
    const auto wantedOf = [&](std::size_t id) {
        return wanted.empty() ? "" : wanted[trace.processOf(GpuProcessId(id))];
    };
    std::vector<Drafted> drafts(trace.gpuProcesses().size());
    const auto draft = [&](std::size_t id) {
        drafts[id].series = draftAll(drafts[id].list.emplace(trace, GpuProcessId(id)), wantedOf(id));
        for (DraftSeries& series : drafts[id].series) {
            dropCutByPauses(*drafts[id].list, series);
        }
    };
    runInParallel(sharing, [&] { forEachInParallel(drafts.size(), draft, "Finding frames"); });
    std::vector<std::vector<FrameSeries>> byGpuProcess(drafts.size());
    forEachInParallel(drafts.size(), [&](std::size_t id) {
        const Drafted own = std::move(drafts[id]);
        byGpuProcess[id] = seriesOf(own, sharing(), GpuProcessId(id), wantedOf(id));
    });
    std::vector<std::vector<FrameSeries>> byProcess(trace.catalog().processes().size());
    for (GpuProcessId id = 0; id < byGpuProcess.size(); ++id) {
        std::ranges::move(byGpuProcess[id], std::back_inserter(byProcess[trace.processOf(id)]));
    }
    std::vector<FrameSeries> series;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        std::vector<FrameSeries> own = std::exchange(byProcess[gpuProcess.process()], {});
        std::ranges::stable_sort(own, std::greater(), gpuTimeOf);
        numberNamesakes(own);
        std::ranges::move(own, std::back_inserter(series));
    }
    return series;
}

}  // namespace slicescope
