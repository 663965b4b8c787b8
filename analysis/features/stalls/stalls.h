#pragma once

#include <array>
#include <map>

#include "analysis/features/frames/frames.h"
#include "analysis/features/stalls/streams/pipelines.h"

namespace slicescope {

struct Tally {
    std::int64_t count = 0;
    Nanos total = 0;
    Span longest;
    /// The work that the longest is about.
    WorkId work = kNone;
    WorkId latest = kNone;
    Span latestSpan;

    /// The parts of one wait for the same work count once, and those that touch are one.
    void add(Span span, WorkId about) {
        const bool continues = about != kNone && std::exchange(latest, about) == about;
        count += continues ? 0 : 1;
        total += span.length();
        latestSpan = {continues && latestSpan.end == span.start ? latestSpan.start : span.start, span.end};
        if (latestSpan.length() > longest.length()) {
            longest = latestSpan;
            work = about;
        }
    }
};

/// A process's gaps and holds within a range, by cause.
struct StallTotals {
    /// The part of the range that lies in Rhythm::steady.
    Span steady;
    /// Its length without the pauses of the recording. Shares are of this.
    Nanos recorded = 0;
    std::array<Tally, kGapCauses> gaps;
    /// How much of each lies in that time.
    std::array<Nanos, kGapCauses> steadyGaps{};
    /// The part of the steady gaps of unknown cause in which work may have run whose record is missing.
    Nanos unrecorded = 0;
    /// The late host's time, by the NVTX range that it was in.
    std::map<StringId, Nanos> lateIn;
    /// From when each could have started to when it did, as far as that lies in the steady part.
    std::array<Tally, kHoldCauses> holds;
    /// Of the steady part.
    Pipeline pipeline;

    const Tally& of(GapCause cause) const { return gaps.at(static_cast<std::size_t>(cause)); }
    const Tally& of(HoldCause cause) const { return holds.at(static_cast<std::size_t>(cause)); }
};

/// Takes and gives one for each process.
std::vector<StallTotals> totalStalls(const Trace& trace, const Sharing& sharing,
                                     std::span<const GpuProcessStalls> stalls, Span range);

/// A process's kernels that exchange data with other GPUs, such as NCCL's, against its other kernels.
struct Communication {
    Nanos total = 0;
    /// When nothing but communication was running.
    Tally exposed;
    SpanSet exposedSpans;
    /// When nothing but other kernels were running.
    Nanos computingAlone = 0;
};

Communication measureCommunication(const Trace& trace, GpuProcessId id, Span range);

}  // namespace slicescope
