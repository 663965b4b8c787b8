#pragma once

#include "analysis/table/analysis.h"

namespace slicescope::host {

/// A span of one state, with what the samples and the OS calls add to it.
struct Stretch {
    Nanos start = 0;
    Nanos end = 0;
    /// Null for one that only an OS call shows.
    const ThreadSpan* recorded = nullptr;
    /// Of a sleep that was seen, throughout which it is the same.
    StackId stack = 0;
    ThreadState state = ThreadState::Unknown;
};

/// All that a trace has of one thread. Each list is sorted, and stretches do not overlap.
struct ThreadHistory {
    std::vector<Stretch> stretches;
    std::vector<StackSample> samples;
    SpanSet running;
    /// The mean time between samples; 0 if unknown.
    Nanos period = 0;
    /// Its stretches are made from the samples, and so say nothing of shorter times.
    bool isPolled = false;
    /// Whether a sleep is seen as often as its length suggests.
    bool samplesSleeps = false;

    bool empty() const { return stretches.empty() && samples.empty(); }
    std::span<const StackSample> samplesIn(Span range) const;
    /// Null if its state at that time is unknown.
    const Stretch* at(Nanos time) const;
};

/// By ThreadId.
const std::vector<ThreadHistory>& historiesOf(const Analysis& analysis);

inline bool isSleeping(ThreadState state) { return state >= ThreadState::Asleep; }

/// Whether the process has any state, sample or stack.
bool hasHostRecords(const Trace& trace, ProcessId process);

/// Such as `thread 1234 "pt_autograd_0"`, without a name that is only its process's. Safe to print.
std::string threadLabel(const Catalog& catalog, ThreadId thread);

}  // namespace slicescope::host
