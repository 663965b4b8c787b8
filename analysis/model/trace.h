#pragma once

#include <string>
#include <vector>

#include "analysis/model/event_arrays.h"
#include "analysis/model/names.h"
#include "analysis/model/sample_store.h"
#include "analysis/model/span.h"
#include "collector/events/call_kind.h"
#include "collector/events/catalog.h"

namespace slicescope {

/// An index into Trace::gpuProcesses().
using GpuProcessId = StrongId<class GpuProcess>;

/// The kernel and graph launches of one process that should have GPU work in the trace, and have none.
struct MissingWork {
    std::int64_t lost = 0;
    /// These may have been captured into a graph: the trace lacks the calls that would tell.
    std::int64_t unaccounted = 0;
    /// When the work of either kind may have been running.
    SpanSet unknown;
};

/// What one process did on the CPU.
class HostProcess : public EventArrays<Home::Host> {
public:
    std::span<const Call> calls() const { return events<Call>(); }
    std::span<const Range> ranges() const { return events<Range>(); }
    std::span<const Sync> syncs() const { return events<Sync>(); }
    std::span<const EventRecord> eventRecords() const { return events<EventRecord>(); }
    std::span<const Overhead> overheads() const { return events<Overhead>(); }
    std::span<const MemoryEvent> memoryEvents() const { return events<MemoryEvent>(); }
    const MissingWork& missingWork() const { return missingWork_; }
    /// When the program had turned the recording off.
    const SpanSet& paused() const { return paused_; }
    /// The rest of each pause, once the work that was launched before it has ended.
    const SpanSet& pausedOnGpu() const { return pausedOnGpu_; }

private:
    friend class TraceBuilder;
    MissingWork missingWork_;
    SpanSet paused_;
    SpanSet pausedOnGpu_;
};

/// What one process did on one GPU: the unit that takes turns.
class GpuProcess : public EventArrays<Home::Gpu> {
public:
    ProcessId process() const { return process_; }
    GpuId gpu() const { return gpu_; }
    std::span<const Kernel> kernels() const { return events<Kernel>(); }
    std::span<const Transfer> transfers() const { return events<Transfer>(); }
    std::span<const ContextSwitch> switches() const { return events<ContextSwitch>(); }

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
    ProcessId processOf(GpuProcessId id) const { return gpuProcesses_[id].process(); }
    GpuId gpuOf(GpuProcessId id) const { return gpuProcesses_[id].gpu(); }
    std::vector<GpuProcessId> gpuProcessesOn(GpuId gpu) const;
    const HostProcess& host(ProcessId process) const { return hosts_[process]; }

    Readings samples(CounterId counter) const { return samples_.of(counter); }
    /// Sorted by start.
    std::span<const Job> jobs() const { return ofWhole_.events<Job>(); }

    const EventArrays<Home::Trace>& ofWhole() const { return ofWhole_; }

    /// Passes every span of events of one kind and home: the GPUs' first, then the hosts', then the rest.
    /// Samples are not among them.
    template <class Visit>
    void forEachArray(Visit visit) const {
        const auto visitAll = [&](const auto& homes) {
            for (const auto& home : homes) {
                home.forEachKind(visit);
            }
        };
        visitAll(gpuProcesses_);
        visitAll(hosts_);
        ofWhole_.forEachKind(visit);
    }

    /// Holds every kernel, transfer, call, range, memory event, sample and job.
    Span span() const { return span_; }
    /// From the first kernel or transfer to the last.
    Span gpuSpan() const { return gpuSpan_; }

    /// The catalog's problems, and the launches that lack their work. A trace file stores only the former.
    std::vector<Problem> problems() const;
    bool complete() const;
    bool hasEstimatedTimes(ProcessId process) const { return catalog_.hasEstimatedTimes(process); }

    CallKind kindOf(FunctionId function) const { return callKinds_[function]; }
    CallKind kindOf(const Call& call) const { return kindOf(call.function); }
    const Launch& launchOf(const Kernel& kernel) const { return catalog_.launches()[kernel.launch]; }
    std::string printableText(StringId id) const { return printable(catalog_.text(id)); }
    /// Such as `train.py 1691`; safe to print.
    std::string processLabel(ProcessId process) const;
    /// Such as `GPU 0 (NVIDIA H100)`; safe to print.
    std::string gpuLabel(GpuId gpu) const;

private:
    friend class TraceBuilder;
    Catalog catalog_;
    std::vector<GpuProcess> gpuProcesses_;
    std::vector<HostProcess> hosts_;
    SampleStore samples_;
    EventArrays<Home::Trace> ofWhole_;
    std::vector<CallKind> callKinds_;
    Span span_;
    Span gpuSpan_;
};

}  // namespace slicescope
