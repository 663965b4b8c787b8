#include "analysis/model/trace_builder.h"

#include <atomic>
#include <map>

#include "analysis/model/call_links.h"
#include "analysis/model/impossible_durations.h"
#include "analysis/model/missing_work.h"
#include "analysis/model/parallel.h"
#include "analysis/model/sorting.h"
#include "collector/events/limits.h"

namespace slicescope {
namespace {

template <class Event>
void sortByStart(EventArray<Event>& events) {
    sortNearlySorted(events.edit(), [](const Event& a, const Event& b) {
        return a.start != b.start ? a.start < b.start : a.end > b.end;
    });
}

template <class Event>
void widen(std::optional<Span>& bounds, std::span<const Event> events) {
    if (!events.empty()) {
        // A range is half-open, so it must reach past an instant to hold it.
        const Span lastInstant{events.back().start, events.back().start + 1};
        widenHull(bounds, hullOfSorted(events).hullWith(lastInstant));
    }
}

/// HIP's functions are named after CUDA's, but for some of its launches.
std::string asCudaName(const std::string& name) {
    if (!name.starts_with("hip")) {
        return name;
    }
    return name.find("LaunchKernel") != std::string::npos ? "cudaLaunchKernel" : "cuda" + name.substr(3);
}

/// Counts a problem if no machine could have such a size or reading.
bool isPossible(std::int64_t amount, std::int64_t least, Catalog& catalog) {
    const bool possible = amount >= least && amount <= limits::kLargestAmount;
    if (!possible) {
        catalog.addProblem({"invalid_values", 1, "Events with an impossible size or reading were left out."});
    }
    return possible;
}

}  // namespace

bool TraceBuilder::accept(Span span) {
    // CUPTI gives 0 for a time that it could not take.
    const bool usable = span.start != 0 && span.end != 0 && span.start <= span.end &&
                        kAllTime.contains(span.start) && kAllTime.contains(span.end) &&
                        span.length() <= limits::kLongestEvent;
    invalid_ += usable ? 0 : 1;
    return usable;
}

GpuProcess& TraceBuilder::workOf(ContextId context) {
    if (context >= work_.size()) {
        work_.resize(context + 1);
    }
    return work_[context];
}

HostProcess& TraceBuilder::hostOf(ProcessId process) {
    if (process >= hosts_.size()) {
        hosts_.resize(process + 1);
    }
    return hosts_[process];
}

void TraceBuilder::add(const Kernel& kernel) {
    if (accept(spanOf(kernel))) {
        workOfStream(kernel.stream).kernels_.append(kernel);
    }
}

void TraceBuilder::add(const Transfer& transfer) {
    if (accept(spanOf(transfer)) && isPossible(transfer.bytes, 0, catalog())) {
        workOfStream(transfer.stream).transfers_.append(transfer);
    }
}

void TraceBuilder::add(const Call& call) {
    if (accept(spanOf(call))) {
        hostOfThread(call.thread).calls_.append(call);
    }
}

void TraceBuilder::add(const Range& range) {
    if (accept(spanOf(range))) {
        hostOfThread(range.thread).ranges_.append(range);
    }
}

void TraceBuilder::add(const Sync& sync) {
    if (accept(spanOf(sync))) {
        hostOfContext(sync.context).syncs_.append(sync);
    }
}

void TraceBuilder::add(const EventRecord& record) {
    hostOfContext(catalog().streams()[record.stream].context).eventRecords_.append(record);
}

void TraceBuilder::add(const Overhead& overhead) {
    if (accept(spanOf(overhead))) {
        hostOfThread(overhead.thread).overheads_.append(overhead);
    }
}

void TraceBuilder::add(const ContextSwitch& contextSwitch) {
    if (accept({contextSwitch.time, contextSwitch.time})) {
        workOf(contextSwitch.context).switches_.append(contextSwitch);
    }
}

void TraceBuilder::add(const MemoryEvent& event) {
    if (accept(spanOf(event)) && isPossible(event.amount, 0, catalog())) {
        hostOf(event.process).memoryEvents_.append(event);
    }
}

void TraceBuilder::add(const Sample& sample) {
    if (accept({sample.time, sample.time}) && isPossible(sample.value, -limits::kLargestAmount, catalog())) {
        samples_.resize(catalog().counters().size());
        samples_[sample.counter].push_back(sample);
    }
}

void TraceBuilder::add(const Job& job) {
    if (accept(spanOf(job))) {
        const Span near{job.start - limits::kLongestEvent, job.start + limits::kLongestEvent};
        Job kept = job;
        kept.submitted = near.contains(job.submitted) ? job.submitted : 0;
        jobs_.append(kept);
    }
}

std::vector<GpuProcess> TraceBuilder::mergeContextsIntoGpuProcesses() {
    std::map<std::tuple<GpuId, std::int64_t, ProcessId>, GpuProcess> merged;
    const bool onlyOneGpu = catalog().gpus().size() == 1;
    for (ContextId id = 0; id < work_.size(); ++id) {
        GpuProcess& part = work_[id];
        if (part.kernels().empty() && part.transfers().empty() && part.switches().empty()) {
            continue;
        }
        if (catalog().contexts()[id].gpu == kNone) {
            // A GPU of its own, so that no contention is invented.
            catalog().editContext(id).gpu = onlyOneGpu ? 0 : catalog().addGpu({});
        }
        const Context& context = catalog().contexts()[id];
        GpuProcess& gpuProcess =
            merged[{context.gpu, catalog().processes()[context.process].pid, context.process}];
        gpuProcess.process_ = context.process;
        gpuProcess.gpu_ = context.gpu;
        gpuProcess.kernels_.absorb(std::move(part.kernels_));
        gpuProcess.transfers_.absorb(std::move(part.transfers_));
        gpuProcess.switches_.absorb(std::move(part.switches_));
    }
    std::vector<GpuProcess> gpuProcesses;
    gpuProcesses.reserve(merged.size());
    for (auto& [key, gpuProcess] : merged) {
        gpuProcesses.push_back(std::move(gpuProcess));
    }
    return gpuProcesses;
}

void TraceBuilder::sortEvents(Trace& trace) {
    // One task for each large array, so that a single busy process keeps every thread at work.
    std::vector<std::function<void()>> tasks;
    for (GpuProcess& gpuProcess : trace.gpuProcesses_) {
        tasks.emplace_back([&] { sortByStart(gpuProcess.transfers_); });
        tasks.emplace_back([&] { sortByStart(gpuProcess.kernels_); });
        tasks.emplace_back([&] {
            sortNearlySorted(gpuProcess.switches_.edit(), [](const ContextSwitch& a, const ContextSwitch& b) {
                return std::tie(a.time, a.entered) < std::tie(b.time, b.entered);
            });
        });
    }
    for (HostProcess& host : trace.hosts_) {
        tasks.emplace_back([&] { sortByStart(host.calls_); });
        tasks.emplace_back([&] {
            sortByStart(host.ranges_);
            sortByStart(host.syncs_);
            sortByStart(host.overheads_);
            // Of those at one instant, such as an allocation and its attach state, the order matters.
            std::ranges::stable_sort(host.memoryEvents_.edit(), {}, &MemoryEvent::start);
        });
    }
    forEachInParallel(
        tasks.size(), [&](std::size_t task) { tasks[task](); }, "Sorting");
}

void TraceBuilder::linkWorkToCalls(Trace& trace) {
    const std::size_t streams = catalog().streams().size();
    const std::vector<Launch>& launches = catalog().launches();
    std::atomic<std::int64_t> impossible = 0;
    forEachInParallel(trace.gpuProcesses_.size(), [&](std::size_t id) {
        GpuProcess& gpuProcess = trace.gpuProcesses_[id];
        impossible += removeImpossibleDurations(gpuProcess.kernels_, streams, [&](const Kernel& kernel) {
            return launches[kernel.launch].graphNode <= 0;
        });
        impossible += removeImpossibleDurations(
            gpuProcess.transfers_, streams, [](const Transfer& transfer) { return transfer.graphNode == 0; });
        gpuProcess.calls_ = trace.host(gpuProcess.process()).calls();
        CallFinder finder(gpuProcess.calls_);
        gpuProcess.kernelCalls_ = finder.findAll(gpuProcess.kernels());
        gpuProcess.transferCalls_ = finder.findAll(gpuProcess.transfers());
    });
    if (impossible > 0) {
        catalog().addProblem({"impossible_durations", impossible,
                              "Kernels or copies that outlast the later work of their own stream were left "
                              "out. A stream runs in order, so the profiler got their end times wrong."});
    }
}

void TraceBuilder::accountForLaunches(Trace& trace) {
    forEachInParallel(trace.hosts_.size(), [&](std::size_t process) {
        HostProcess& host = trace.hosts_[process];
        for (const Overhead& overhead : host.overheads()) {
            if (trace.catalog().text(overhead.name) == kPausedName) {
                host.paused_.append(spanOf(overhead));
            }
        }
        host.missingWork_ = findMissingWork(trace, static_cast<ProcessId>(process));
    });
}

Trace TraceBuilder::finish() {
    Trace trace;
    trace.gpuProcesses_ = mergeContextsIntoGpuProcesses();
    trace.hosts_ = std::move(hosts_);
    trace.hosts_.resize(catalog().processes().size());

    sortEvents(trace);
    linkWorkToCalls(trace);
    std::optional<Span> bounds;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses_) {
        widen(bounds, gpuProcess.kernels());
        widen(bounds, gpuProcess.transfers());
    }
    trace.gpuSpan_ = bounds.value_or(Span{});
    for (const HostProcess& host : trace.hosts_) {
        widen(bounds, host.calls());
        widen(bounds, host.ranges());
        widen(bounds, host.memoryEvents());
    }
    trace.jobs_ = std::move(jobs_);
    sortByStart(trace.jobs_);
    widen(bounds, trace.jobs());
    trace.samples_ = std::move(samples_);
    trace.samples_.resize(catalog().counters().size());
    for (std::vector<Sample>& samples : trace.samples_) {
        std::ranges::stable_sort(samples, {}, &Sample::time);
        if (!samples.empty()) {
            widenHull(bounds, {samples.front().time, samples.back().time + 1});
        }
    }
    trace.span_ = bounds.value_or(Span{});

    for (const StringId name : catalog().functions()) {
        trace.callKinds_.push_back(classifyCall(asCudaName(catalog().text(name))));
    }
    if (invalid_ > 0) {
        catalog().addProblem({"invalid_timestamps", invalid_,
                              "Events without a usable time were left out. CUPTI gives none for work that "
                              "had not finished when the recording ended."});
    }
    trace.catalog_ = std::move(catalog());
    accountForLaunches(trace);
    return trace;
}

}  // namespace slicescope
