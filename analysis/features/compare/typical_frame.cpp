#include "analysis/features/compare/typical_frame.h"

#include <fmt/format.h>

#include "analysis/features/ranges/attribution.h"
#include "analysis/features/stalls/gaps.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/model/statistics.h"

namespace slicescope::compare {
namespace {

using Tone = FramePicture::Tone;

/// The one after it must be in the series too, unless it is the only one.
const Frame& typicalOf(std::span<const Frame> frames) {
    if (frames.size() == 1) {
        return frames.front();
    }
    frames = frames.first(frames.size() - 1);
    std::vector<Nanos> latencies;
    std::vector<Nanos> steps;
    for (const Frame& frame : frames) {
        latencies.push_back(spanOf(frame).length());
        steps.push_back((&frame)[1].start - frame.start);
    }
    const Nanos latency = median(std::move(latencies));
    const Nanos step = median(std::move(steps));
    return *std::ranges::min_element(frames, {}, [&](const Frame& frame) {
        return std::abs(spanOf(frame).length() - latency) + std::abs((&frame)[1].start - frame.start - step);
    });
}

class FrameSketch {
public:
    FrameSketch(const Analysis& analysis, const FrameSeries& series, const Frame& frame)
        : analysis_(analysis), series_(series), frame_(frame) {
        picture_.latency = spanOf(frame).length();
        picture_.next = &frame != &series.frames.back() ? (&frame)[1].start - frame.start : picture_.latency;
    }

    FramePicture draw() && {
        addRanges();
        addCalls();
        addGaps();
        addWork();
        return std::move(picture_);
    }

private:
    Span onHost() const { return {frame_.start, frame_.start + picture_.next}; }

    void add(Span span, const std::string& row, Tone tone, std::string label, std::string item) {
        constexpr std::size_t kMostRows = 12;
        constexpr std::size_t kMostInARow = 20'000;
        const auto index =
            static_cast<std::uint32_t>(std::ranges::find(picture_.rows, row) - picture_.rows.begin());
        if (index == kMostRows || ++counts_[index] > kMostInARow) {
            return;
        }
        if (index == picture_.rows.size()) {
            picture_.rows.push_back(row);
        }
        picture_.boxes.push_back({{span.start - frame_.start, span.end - frame_.start},
                                  index,
                                  tone,
                                  std::move(label),
                                  std::move(item)});
    }

    /// The outermost within the frame's own.
    void addRanges() {
        const RangeTree& tree = attributionsOf(analysis_)[series_.process].tree;
        const std::span<const Range> all = trace_.host(series_.process).ranges();
        Nanos free = frame_.start;
        for (const Range& range : startingIn(all, onHost())) {
            const NodeId node = tree.ofRanges[&range - all.data()];
            const std::string name =
                node == kNone || node == kRootNode ? series_.name : printable(tree.nameOf(node).text);
            if (range.start >= free && range.end <= onHost().end && name != series_.name) {
                add(spanOf(range), "Ranges", Tone::Host, name, name);
                free = range.end;
            }
        }
    }

    void addCalls() {
        for (const Call& call : startingIn(trace_.host(series_.process).calls(), onHost())) {
            const std::string name = printable(trace_.catalog().functionName(call.function));
            add(spanOf(call), "CUDA calls", Tone::Host, name, name);
        }
    }

    void addGaps() {
        forEachGap(trace_, sharingOf(analysis_), series_.gpuProcess, stallsOf(analysis_)[series_.gpuProcess],
                   onHost().hullWith(spanOf(frame_)), [&](const Gap& gap) {
                       const Cause& cause = nameOf(gap.cause);
                       add(spanOf(gap), "Gaps", Tone::Gap, std::string(cause.title), std::string(cause.id));
                   });
    }

    void addWork() {
        const GpuProcess& gpuProcess = trace_.gpuProcess(series_.gpuProcess);
        for (const WorkRun& run : series_.workOf(frame_)) {
            for (WorkId id = run.first; id < run.first + run.count; ++id) {
                const frames::Work work = frames::workOf(trace_, gpuProcess, id);
                const std::string row =
                    fmt::format("Stream {}", trace_.catalog().streams()[work.stream].number);
                if (const Transfer* const transfer = frames::transferOf(gpuProcess, id)) {
                    add(work.span, row, Tone::Copy, std::string(nameOf(transfer->kind)), "");
                } else {
                    const std::string name =
                        trace_.printableText(trace_.launchOf(gpuProcess.kernels()[id]).name);
                    add(work.span, row, Tone::Kernel, shortKernelName(name), name);
                }
            }
        }
    }

    const Analysis& analysis_;
    const Trace& trace_ = analysis_.trace;
    const FrameSeries& series_;
    const Frame& frame_;
    FramePicture picture_;
    std::map<std::uint32_t, std::size_t> counts_;
};

using Tones = std::map<std::pair<Tone, std::string>, Tone>;

/// Gaps have no figure of their own. A cause counts as changed where it makes up much of a change in the
/// frame.
void addTonesOfGaps(const FramePictures& pictures, std::span<const Difference> differences, Tones& tones) {
    const auto frame = std::ranges::find_if(differences, [](const Difference& one) {
        return one.isFelt && one.exceedsNoise() && one.metric != Metric::FrameDrops;
    });
    if (frame == differences.end()) {
        return;
    }
    std::map<std::string, Nanos> growth;
    for (const auto& [picture, sign] : {std::pair(&pictures.before, -1), std::pair(&pictures.after, 1)}) {
        for (const FramePicture::Box& box : picture->boxes) {
            growth[box.item] += box.tone == Tone::Gap ? sign * box.span.length() : 0;
        }
    }
    const double change = *frame->other - *frame->base;
    for (const auto& [cause, time] : growth) {
        if (fractionOf(time, change) >= 0.2 && cause != nameOf(GapCause::Headroom).id) {
            tones[{Tone::Gap, cause}] = change > 0 ? Tone::Worse : Tone::Better;
        }
    }
}

}  // namespace

std::optional<FramePicture> pictureTypicalFrame(const Analysis& analysis, const FrameSeries& series) {
    return series.steady().empty()
               ? std::nullopt
               : std::optional(FrameSketch(analysis, series, typicalOf(series.steady())).draw());
}

void colourChanges(FramePictures& pictures, std::span<const Difference> differences) {
    Tones tones;
    for (const Difference& one : differences) {
        const bool isOfKernel = one.metric == Metric::KernelWall;
        if ((isOfKernel || one.metric == Metric::RangeOnHost || one.metric == Metric::CallTime) &&
            one.judgement != Judgement::WithinNoise && one.judgement != Judgement::Unknown) {
            tones[{isOfKernel ? Tone::Kernel : Tone::Host, one.item}] = !one.isInBoth() ? Tone::Unmatched
                                                                        : one.judgement == Judgement::Worse
                                                                            ? Tone::Worse
                                                                            : Tone::Better;
        }
    }
    addTonesOfGaps(pictures, differences, tones);
    for (FramePicture* const picture : {&pictures.before, &pictures.after}) {
        for (FramePicture::Box& box : picture->boxes) {
            const auto found = tones.find({box.tone, box.item});
            // A copy's usual colour would pass for that of a gain.
            box.tone = found != tones.end() ? found->second : box.tone == Tone::Copy ? Tone::Host : box.tone;
        }
    }
}

}  // namespace slicescope::compare
