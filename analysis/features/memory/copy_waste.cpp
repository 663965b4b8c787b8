#include <map>

#include "analysis/features/memory/waste.h"

namespace slicescope {
namespace {

constexpr std::size_t kShortestRun = 4;
/// A longer pause means that the host had something else to do.
constexpr Nanos kLongestPause = 250'000;
constexpr int kFewestRounds = 3;

using Run = std::vector<const Transfer*>;

/// Tiny copies that follow each other in one stream and direction, with no kernel starting between them.
std::vector<Run> findTinyRuns(const GpuProcess& gpuProcess, std::span<const Transfer> transfers) {
    std::vector<Run> runs;
    const auto close = [&](Run& run) {
        if (run.size() >= kShortestRun) {
            runs.push_back(run);
        }
        run.clear();
    };
    std::map<StreamId, Run> open;
    for (const Transfer& transfer : transfers) {
        Run& run = open[transfer.stream];
        const bool tiny = transfer.isCopy() && transfer.bytes <= kTinyCopyBytes;
        if (!run.empty() &&
            (!tiny || transfer.kind != run.back()->kind || transfer.start - run.back()->end > kLongestPause ||
             !startingIn(gpuProcess.kernels(), {run.back()->start, transfer.start}).empty())) {
            close(run);
        }
        if (tiny) {
            run.push_back(&transfer);
        }
    }
    for (auto& [stream, run] : open) {
        close(run);
    }
    return runs;
}

/// From the start of the call, if that came after the previous copy: the host's own work is not the copy's.
Span timeTaken(const GpuProcess& gpuProcess, const Transfer& previous, const Transfer& copy) {
    const Call* call = gpuProcess.callOf(copy);
    return Span{call != nullptr ? std::min(call->start, copy.start) : copy.start, copy.end}.clippedTo(
        {previous.end, kAllTime.end});
}

std::vector<const Transfer*> findRecurring(const GpuProcess& gpuProcess,
                                           std::span<const Transfer> transfers) {
    struct Shape {
        std::vector<const Transfer*> copies;
        int rounds = 0;
    };
    std::map<std::pair<TransferKind, std::int64_t>, Shape> shapes;
    for (const Transfer& transfer : transfers) {
        if (transfer.kind == TransferKind::HostToDevice || transfer.kind == TransferKind::DeviceToHost) {
            Shape& shape = shapes[{transfer.kind, transfer.bytes}];
            const bool isNewRound =
                shape.copies.empty() ||
                !startingIn(gpuProcess.kernels(), {shape.copies.back()->start, transfer.start}).empty();
            shape.rounds += isNewRound ? 1 : 0;
            shape.copies.push_back(&transfer);
        }
    }
    std::vector<const Transfer*> recurring;
    for (const auto& [key, shape] : shapes) {
        if (shape.rounds >= kFewestRounds) {
            recurring.insert(recurring.end(), shape.copies.begin(), shape.copies.end());
        }
    }
    std::ranges::sort(recurring);
    return recurring;
}

}  // namespace

CopyWaste measureCopyWaste(const Trace& trace, GpuProcessId id, Span range) {
    const GpuProcess& gpuProcess = trace.gpuProcess(id);
    const auto transfers = startingIn(gpuProcess.transfers(), range);
    CopyWaste waste;
    std::vector<bool> isTiny(transfers.size());
    std::vector<Span> spans;
    for (const Run& run : findTinyRuns(gpuProcess, transfers)) {
        ++waste.tinyRuns;
        for (const Transfer* previous = nullptr; const Transfer* copy : run) {
            isTiny[copy - transfers.data()] = true;
            ++waste.tiny.count;
            waste.tiny.bytes += copy->bytes;
            if (previous != nullptr) {
                spans.push_back(timeTaken(gpuProcess, *previous, *copy).clippedTo(range));
            }
            previous = copy;
        }
    }
    const SpanSet tiny = SpanSet::of(std::move(spans));
    SpanSet recurring;
    const bool integrated = trace.catalog().gpus()[gpuProcess.gpu()].integrated.value_or(false);
    for (const Transfer* copy :
         findRecurring(gpuProcess, transfers.first(integrated ? transfers.size() : 0))) {
        if (!isTiny[copy - transfers.data()]) {
            recurring.append(spanOf(*copy).clippedTo(range));
            ++waste.recurring.count;
            waste.recurring.bytes += copy->bytes;
        }
    }
    if (tiny.empty() && recurring.empty()) {
        return waste;
    }
    // Only the kernels that hide a copy are kept: there may be millions of others.
    SpanSet computing;
    forEachBusySpan(gpuProcess.kernels(), range, [&](Span span) {
        if (tiny.coverage(span) > 0 || recurring.coverage(span) > 0) {
            computing.append(span);
        }
    });
    for (const Span& span : tiny.spans()) {
        waste.tiny.charge(span, span.length() - computing.coverage(span));
    }
    for (const Span& span : recurring.spans()) {
        computing.forEachHole(
            span, [&](Span hole) { waste.recurring.charge(hole, hole.length() - tiny.coverage(hole)); });
    }
    return waste;
}

}  // namespace slicescope
