#include "analysis/frames/frames.h"

#include "analysis/frames/frame_timing.h"
#include "analysis/frames/launch_patterns.h"
#include "analysis/frames/nvtx_frames.h"
#include "analysis/model/names.h"
#include "analysis/model/parallel.h"

namespace slicescope {
namespace {

using Origin = FrameSeries::Origin;

Nanos gpuTimeOf(const FrameSeries& series) {
    Nanos sum = 0;
    for (const Frame& frame : series.frames) {
        sum += frame.onGpu + frame.copying;
    }
    return sum;
}

/// Ranges round single operators repeat too, but very many of them are in flight at once.
bool areStepsInAQueue(std::span<const Frame> frames) {
    constexpr std::size_t kDeepestPipeline = 16;
    std::size_t buried = 0;
    for (std::size_t index = kDeepestPipeline; index < frames.size(); ++index) {
        buried += frames[index].start < frames[index - kDeepestPipeline].end ? 1 : 0;
    }
    return 2 * buried > frames.size();
}

/// Set-up also repeats things, such as uploading weights. It is over long before the real work is.
void dropIncidental(std::vector<FrameSeries>& series) {
    constexpr std::size_t kMostSeries = 16;
    const auto length = [](const FrameSeries& one) {
        return one.frames.back().end - one.frames.front().start;
    };
    const Nanos mostWork = gpuTimeOf(series.front());
    const Nanos mainLength = length(series.front());
    const Nanos mainStart = series.front().frames.front().start;
    std::erase_if(series, [&](const FrameSeries& one) {
        const bool onlyUploads = one.frames.back().end < mainStart && one.frames.front().onGpu == 0;
        return onlyUploads || gpuTimeOf(one) < mostWork / 200 ||
               (length(one) < mainLength / 4 && gpuTimeOf(one) < mostWork / 8);
    });
    series.resize(std::min(series.size(), kMostSeries));
}

void numberNamesakes(std::span<FrameSeries> series) {
    for (std::size_t index = series.size(); index-- > 0;) {
        const auto same = [&](const FrameSeries& other) {
            return other.process == series[index].process && other.name == series[index].name;
        };
        if (const auto earlier = std::ranges::count_if(series.first(index), same); earlier > 0) {
            series[index].name += " (" + std::to_string(earlier + 1) + ")";
        }
    }
}

std::vector<FrameSeries> seriesOf(const Trace& trace, const Sharing& sharing, TenantId tenant,
                                  const std::string& wanted) {
    const frames::WorkList list(trace, tenant);
    const frames::FrameTimer timer(list, sharing, tenant);
    std::vector<FrameSeries> series;
    std::vector<bool> taken(list.tenant().kernels().size() + list.tenant().transfers().size());
    const auto add = [&](const std::vector<frames::DraftSeries>& found, Origin origin) {
        for (const frames::DraftSeries& drafted : found) {
            series.push_back({list.tenant().process(), printable(drafted.name), origin,
                              timer.time(drafted.drafts), tenant});
            for (const frames::Draft& draft : drafted.drafts) {
                for (const frames::WorkId id : draft.work) {
                    taken[id] = true;
                }
            }
        }
    };
    add(frames::draftFromNvtx(list, wanted), Origin::Nvtx);
    if (wanted.empty()) {
        if (std::ranges::any_of(series, areStepsInAQueue, &FrameSeries::frames)) {
            series.clear();
            taken.assign(taken.size(), false);
        }
        add(frames::draftFromLaunches(list, taken), Origin::LaunchPattern);
    } else if (series.empty()) {
        add(frames::draftFromKernel(list, wanted), Origin::LaunchPattern);
    }
    std::ranges::stable_sort(series, std::greater(), gpuTimeOf);
    if (wanted.empty() && !series.empty()) {
        dropIncidental(series);
    }
    return series;
}

}  // namespace

std::vector<FrameSeries> findFrames(const Trace& trace, const Sharing& sharing, const std::string& wanted) {
    std::vector<std::vector<FrameSeries>> byTenant(trace.tenants().size());
    forEachInParallel(
        byTenant.size(),
        [&](std::size_t id) { byTenant[id] = seriesOf(trace, sharing, static_cast<TenantId>(id), wanted); },
        "Finding frames");
    std::vector<FrameSeries> series;
    for (std::vector<FrameSeries>& own : byTenant) {
        std::ranges::move(own, std::back_inserter(series));
    }
    numberNamesakes(series);
    return series;
}

}  // namespace slicescope
