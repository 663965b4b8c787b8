#pragma once

#include <string>
#include <vector>

#include "analysis/model/event_array.h"
#include "analysis/model/span.h"
#include "collector/events/call_kind.h"
#include "collector/events/catalog.h"

namespace slicescope {

/// `yes` in a trace that `export` made from a stretch of a longer one.
inline constexpr const char* kCutInTimeFact = "cut_in_time";

/// An index into Trace::gpuProcesses().
using GpuProcessId = std::uint32_t;

/// The kernel and graph launches of one process that should have GPU work in the trace, and have none.
struct MissingWork {
    std::int64_t lost = 0;
    /// These may have been captured into a graph: the trace lacks the calls that would tell.
    std::int64_t unaccounted = 0;
    /// When the work of either kind may have been running.
    SpanSet unknown;
};

/// What one process did on the CPU. Whatever has a time is sorted by start, the longer first.
class HostProcess {
public:
    std::span<const Call> calls() const { return calls_.view(); }
    std::span<const Range> ranges() const { return ranges_.view(); }
    std::span<const Sync> syncs() const { return syncs_.view(); }
    std::span<const EventRecord> eventRecords() const { return eventRecords_.view(); }
    std::span<const Overhead> overheads() const { return overheads_.view(); }
    std::span<const MemoryEvent> memoryEvents() const { return memoryEvents_.view(); }
    const MissingWork& missingWork() const { return missingWork_; }
    /// When the program had turned the recording off.
    const SpanSet& paused() const { return paused_; }

private:
    friend class TraceBuilder;
    EventArray<Call> calls_;
    EventArray<Range> ranges_;
    EventArray<Sync> syncs_;
    EventArray<EventRecord> eventRecords_;
    EventArray<Overhead> overheads_;
    EventArray<MemoryEvent> memoryEvents_;
    MissingWork missingWork_;
    SpanSet paused_;
};

/// What one process did on one GPU: the unit that takes turns. Its events are sorted like a HostProcess's.
class GpuProcess {
public:
    ProcessId process() const { return process_; }
    GpuId gpu() const { return gpu_; }
    std::span<const Kernel> kernels() const { return kernels_.view(); }
    std::span<const Transfer> transfers() const { return transfers_.view(); }
    std::span<const ContextSwitch> switches() const { return switches_.view(); }

    /// The call that issued an element of kernels() or transfers(); null if it was not recorded.
    const Call* callOf(const Kernel& kernel) const {
        return callAt(kernelCalls_, &kernel - kernels().data());
    }
    const Call* callOf(const Transfer& transfer) const {
        return callAt(transferCalls_, &transfer - transfers().data());
    }

private:
    friend class TraceBuilder;
    const Call* callAt(const std::vector<std::uint32_t>& links, std::ptrdiff_t index) const {
        return links.empty() || links[index] == kNone ? nullptr : &calls_[links[index]];
    }

    ProcessId process_ = 0;
    GpuId gpu_ = 0;
    EventArray<Kernel> kernels_;
    EventArray<Transfer> transfers_;
    EventArray<ContextSwitch> switches_;
    std::span<const Call> calls_;
    std::vector<std::uint32_t> kernelCalls_;
    std::vector<std::uint32_t> transferCalls_;
};

/// A whole recording in memory, immutable, with valid events only. Made by TraceBuilder.
class Trace {
public:
    const Catalog& catalog() const { return catalog_; }
    /// Ordered by GPU, then by pid.
    const std::vector<GpuProcess>& gpuProcesses() const { return gpuProcesses_; }
    const GpuProcess& gpuProcess(GpuProcessId id) const { return gpuProcesses_[id]; }
    std::vector<GpuProcessId> gpuProcessesOn(GpuId gpu) const;
    const HostProcess& host(ProcessId process) const { return hosts_[process]; }

    /// Sorted by time.
    std::span<const Sample> samples(CounterId counter) const { return samples_[counter]; }
    /// Sorted by start.
    std::span<const Job> jobs() const { return jobs_.view(); }

    /// Holds every kernel, transfer, call, range, memory event, sample and job.
    Span span() const { return span_; }
    /// From the first kernel or transfer to the last.
    Span gpuSpan() const { return gpuSpan_; }

    /// The catalog's problems, and the launches that lack their work. A trace file stores only the former.
    std::vector<Problem> problems() const;
    bool complete() const;

    CallKind kindOf(FunctionId function) const { return callKinds_[function]; }
    CallKind kindOf(const Call& call) const { return kindOf(call.function); }
    const Launch& launchOf(const Kernel& kernel) const { return catalog_.launches()[kernel.launch]; }
    /// Such as `train.py 1691`; safe to print.
    std::string processLabel(ProcessId process) const;
    /// Such as `GPU 0 (NVIDIA H100)`; safe to print.
    std::string gpuLabel(GpuId gpu) const;

private:
    friend class TraceBuilder;
    Catalog catalog_;
    std::vector<GpuProcess> gpuProcesses_;
    std::vector<HostProcess> hosts_;
    std::vector<std::vector<Sample>> samples_;
    EventArray<Job> jobs_;
    std::vector<CallKind> callKinds_;
    Span span_;
    Span gpuSpan_;
};

}  // namespace slicescope
