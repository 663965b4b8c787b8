#include "analysis/features/stalls/streams/pipelines.h"

#include "analysis/features/stalls/streams/engines.h"

namespace slicescope {
namespace {

using frames::Work;

/// Follows one stream's work in the order of its starts.
class PassFinder {
public:
    void add(StreamUse& use, const Work& work, const Transfer* transfer) {
        if (transfer == nullptr) {
            hasComputed_ = true;
        } else if (isUpload(transfer->kind) && (!start_ || isComplete_)) {
            start_ = work.issued();
            hasComputed_ = isComplete_ = false;
        } else if (isDownload(transfer->kind) && start_ && hasComputed_) {
            if (!std::exchange(isComplete_, true)) {
                use.passes.emplace_back();
            }
            use.passes.back() = {*start_, work.span.end};
        }
    }

private:
    std::optional<Nanos> start_;
    bool hasComputed_ = false;
    bool isComplete_ = false;
};

/// Counts the steps from one launch to the next that stay in a stream, and those that stay with one kind
/// of work. The start of the range is enough to tell.
IssueOrder issueOrderOf(const Trace& trace, GpuProcessId id, Span range, const Pipeline& pipeline) {
    constexpr std::size_t kEnoughTransfers = 2000;
    const auto isStaged = [](const StreamUse& use) { return use.kernels > 0 && use.transfers > 0; };
    if (std::ranges::count_if(pipeline.streams, [&](const auto& entry) { return isStaged(entry.second); }) <
        2) {
        return IssueOrder::None;
    }
    const GpuProcess& gpuProcess = trace.gpuProcess(id);
    if (const auto transfers = startingIn(gpuProcess.transfers(), range);
        transfers.size() > kEnoughTransfers) {
        range.end = transfers[kEnoughTransfers].start;
    }
    const frames::WorkList list(trace, id, range);
    std::int64_t down = 0;
    std::int64_t across = 0;
    std::optional<std::pair<StreamId, int>> previous;
    for (const WorkId work : list.inOrder()) {
        if (list[work].call != nullptr && isStaged(pipeline.streams.at(list[work].stream))) {
            const Transfer* transfer = frames::transferOf(gpuProcess, work);
            const std::pair step(list[work].stream,
                                 transfer != nullptr ? static_cast<int>(transfer->kind) : -1);
            down += previous && previous->first == step.first && previous->second != step.second ? 1 : 0;
            across += previous && previous->first != step.first && previous->second == step.second ? 1 : 0;
            previous = step;
        }
    }
    if (down + across == 0) {
        return IssueOrder::None;
    }
    return down >= 3 * across   ? IssueOrder::DepthFirst
           : across >= 3 * down ? IssueOrder::BreadthFirst
                                : IssueOrder::Mixed;
}

}  // namespace

Pipeline measurePipeline(const Trace& trace, GpuProcessId id, Span range) {
    const GpuProcess& gpuProcess = trace.gpuProcess(id);
    Pipeline pipeline;
    struct Follower {
        StreamUse* use = nullptr;
        PassFinder passes;
        Nanos busyUntil = kAllTime.start;
    };
    std::vector<Follower> followers(trace.catalog().streams().size());
    const auto add = [&](const Work& work, const Transfer* transfer) {
        Follower& stream = followers[work.stream];
        stream.use = stream.use != nullptr ? stream.use : &pipeline.streams[work.stream];
        ++(transfer != nullptr ? stream.use->transfers : stream.use->kernels);
        stream.use->busy += work.span.clippedTo({stream.busyUntil, range.end}).length();
        stream.busyUntil = std::max(stream.busyUntil, work.span.end);
        stream.passes.add(*stream.use, work, transfer);
    };
    SpanSet copying;
    auto kernels = startingIn(gpuProcess.kernels(), range);
    const auto addKernelsBefore = [&](Nanos time) {
        for (; !kernels.empty() && kernels.front().start < time; kernels = kernels.subspan(1)) {
            add({spanOf(kernels.front()), kernels.front().stream}, nullptr);
        }
    };
    for (const Transfer& transfer : startingIn(gpuProcess.transfers(), range)) {
        addKernelsBefore(transfer.start);
        add({spanOf(transfer), transfer.stream, gpuProcess.callOf(transfer)}, &transfer);
        if (isUpload(transfer.kind) || isDownload(transfer.kind)) {
            copying.append(spanOf(transfer));
        }
    }
    addKernelsBefore(kAllTime.end);

    pipeline.copying = copying.coverage(range);
    auto ahead = copying.spans();
    forEachBusySpan(gpuProcess.kernels(), range, [&](Span busy) {
        pipeline.computing += busy.length();
        while (!ahead.empty() && ahead.front().end <= busy.start) {
            ahead = ahead.subspan(1);
        }
        pipeline.overlapped += !ahead.empty() && ahead.front().start < busy.end ? copying.coverage(busy) : 0;
    });
    pipeline.order = issueOrderOf(trace, id, range, pipeline);
    return pipeline;
}

}  // namespace slicescope
