#include "analysis/features/stalls/gaps.h"
#include "analysis/model/machine_times.h"

namespace slicescope {
namespace {

/// The shortest run of kernels that has nine tenths of their time, widened over every gap that is small
/// beside it.
Span realWorkOf(std::span<const Kernel> kernels) {
    Nanos total = 0;
    for (const Kernel& kernel : kernels) {
        total += kernel.end - kernel.start;
    }
    std::pair<std::size_t, std::size_t> core{0, kernels.size() - 1};
    Nanos held = 0;
    for (std::size_t first = 0, last = 0; last < kernels.size(); ++last) {
        held += spanOf(kernels[last]).length();
        for (; first < last && held - spanOf(kernels[first]).length() >= total - total / 10; ++first) {
            held -= spanOf(kernels[first]).length();
        }
        if (held >= total - total / 10 &&
            kernels[last].end - kernels[first].start < kernels[core.second].end - kernels[core.first].start) {
            core = {first, last};
        }
    }
    auto [first, last] = core;
    Span work = hullOfSorted(kernels.subspan(first, last - first + 1));
    for (Span before; before != work;) {
        before = work;
        for (; first > 0 && work.start - kernels[first - 1].end <= work.length() / 2; --first) {
            work = work.hullWith(spanOf(kernels[first - 1]));
        }
        for (; last + 1 < kernels.size() && kernels[last + 1].start - work.end <= work.length() / 2; ++last) {
            work = work.hullWith(spanOf(kernels[last + 1]));
        }
    }
    return work;
}

void addRests(const FrameSeries& series, std::vector<Span>& rests) {
    const std::span<const Frame> frames = series.steady();
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const Frame& frame = frames[index];
        // The step into the first launch is part of waking up.
        const bool reachesLaunch =
            series.waitsWithin || frame.firstLaunch - frame.start < machine::kLongestLaunchGap;
        rests.push_back({index > 0 ? frames[index - 1].end : frame.start,
                         reachesLaunch ? frame.firstLaunch : frame.start});
    }
}

}  // namespace

Rhythm findRhythm(const Trace& trace, GpuProcessId gpuProcess, std::span<const FrameSeries> frames) {
    Rhythm rhythm;
    std::optional<Span> framed;
    std::vector<Span> rests;
    for (const FrameSeries& series : frames) {
        if (series.gpuProcess != gpuProcess) {
            continue;
        }
        rhythm.pace = framed ? rhythm.pace : series.pace;
        widenHull(framed, hullOfSorted(series.steady()));
        if (series.pace.isPaced == true) {
            addRests(series, rests);
        }
    }
    const auto kernels = trace.gpuProcess(gpuProcess).kernels();
    rhythm.steady = framed ? *framed : kernels.empty() ? Span{} : realWorkOf(kernels);
    rhythm.rests = SpanSet::of(std::move(rests));
    return rhythm;
}

}  // namespace slicescope
