#include "analysis/features/compare/run_summary.h"
#include "analysis/features/ranges/range_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/statistics.h"

namespace slicescope::compare {
namespace {

/// Some frames in a row.
struct Stretch {
    /// From one frame's start to another's, and from end to end: a host may run far ahead of its GPU.
    Span span;
    Span onGpu;
    std::size_t frames = 1;
};

std::vector<Stretch> stretchesOf(std::span<const Frame> frames) {
    // Two for each block of an estimate.
    constexpr std::size_t kMostStretches = 20;
    const std::size_t whole = frames.empty() ? 0 : frames.size() - 1;
    const std::size_t count = std::min(whole, kMostStretches);
    std::vector<Stretch> stretches;
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t first = whole * index / count;
        const std::size_t next = whole * (index + 1) / count;
        stretches.push_back(
            {{frames[first].start, frames[next].start}, {frames[first].end, frames[next].end}, next - first});
    }
    return stretches;
}

/// Sums each figure's time per frame, stretch by stretch.
class PerFrame {
public:
    explicit PerFrame(std::span<const Stretch> stretches) : stretches_(stretches) {}

    void add(Metric metric, std::string_view name, std::size_t stretch, Nanos time, std::int64_t count) {
        if (time > 0) {
            Series& series = series_[{metric, name}];
            series.times.resize(stretches_.size());
            series.times[stretch] += fractionOf(time, stretches_[stretch].frames);
            series.count += count;
        }
    }

    std::vector<Figure> figures(double period, std::string_view suffix) const {
        // A run may have a million names, of which none so small explains a change.
        constexpr double kLeastShare = 1e-4;
        std::vector<Figure> all;
        for (const auto& [key, series] : series_) {
            const Estimate mean = estimateMean(series.times);
            if (const double share = fractionOf(mean.value, period); share >= kLeastShare) {
                all.push_back({key.first, printable(key.second).append(suffix), mean, series.count, share});
            }
        }
        return all;
    }

private:
    struct Series {
        std::vector<double> times;
        std::int64_t count = 0;
    };

    std::span<const Stretch> stretches_;
    std::map<std::pair<Metric, std::string_view>, Series> series_;
};

}  // namespace

std::vector<Figure> rangeAndCallFigures(const Analysis& analysis, ProcessId process,
                                        std::span<const Frame> frames) {
    const Trace& trace = analysis.trace;
    const Attribution& attribution = attributionsOf(analysis)[process];
    std::vector<Stretch> stretches = stretchesOf(frames);
    const bool hasFrames = !stretches.empty();
    if (!hasFrames) {
        stretches.push_back({trace.span(), trace.span()});
    }
    PerFrame sums(stretches);
    for (std::size_t stretch = 0; stretch < stretches.size(); ++stretch) {
        const Span span = stretches[stretch].span;
        const auto sumIn = [&](Span within) {
            return sumByName(attribution,
                             totalRanges(trace, sharingOf(analysis), process, attribution, within));
        };
        const std::vector<RangeTotal> onHost = sumIn(span);
        const std::vector<RangeTotal> onGpu = sumIn(stretches[stretch].onGpu);
        for (std::size_t index = 0; index < onHost.size(); ++index) {
            const std::string_view name = attribution.tree.labels.names[index].text;
            sums.add(Metric::RangeOnHost, name, stretch, onHost[index].host, onHost[index].count);
            sums.add(Metric::RangeOnGpu, name, stretch, onGpu[index].gpu, onHost[index].count);
        }
        for (const CallTotal& call : totalCalls(trace, process, span)) {
            sums.add(Metric::CallTime, trace.catalog().functionName(call.function), stretch, call.total,
                     call.count);
        }
    }
    const Nanos length = stretches.back().span.end - stretches.front().span.start;
    return sums.figures(fractionOf(length, hasFrames ? frames.size() - 1 : 1), hasFrames ? "" : kOfWholeRun);
}

}  // namespace slicescope::compare
