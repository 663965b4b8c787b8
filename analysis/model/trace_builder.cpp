#include "analysis/model/trace_builder.h"

#include <atomic>
#include <map>

#include "analysis/model/call_links.h"
#include "analysis/model/grown_to.h"
#include "analysis/model/impossible_durations.h"
#include "analysis/model/parallel.h"
#include "analysis/model/pauses.h"
#include "analysis/model/sorting.h"
#include "analysis/model/waits_after_copies.h"
#include "collector/events/limits.h"
#include "collector/events/overhead_kind.h"

namespace slicescope {
namespace {

template <class Event>
void sortByStart(std::span<Event> events) {
    if constexpr (requires { Descriptor<Event>::tieBreak; }) {
        sortNearlySorted(events, [](const Event& a, const Event& b) {
            constexpr auto kTie = Descriptor<Event>::tieBreak;
            return std::tie(startOf(a), a.*kTie) < std::tie(startOf(b), b.*kTie);
        });
    } else if constexpr (Descriptor<Event>::traits.keepsOrder) {
        std::ranges::stable_sort(events, {}, [](const Event& event) { return startOf(event); });
    } else {
        sortNearlySorted(events, [](const Event& a, const Event& b) {
            return startOf(a) != startOf(b) ? startOf(a) < startOf(b) : endOf(a) > endOf(b);
        });
    }
}

/// CUPTI gives 0 for a time that it could not take.
bool isUsable(Span span) {
    return span.start != 0 && span.end != 0 && span.start <= span.end && kAllTime.contains(span.start) &&
           kAllTime.contains(span.end) && span.length() <= limits::kLongestEvent;
}

/// HIP's functions are named after CUDA's, but for some of its launches.
std::string asCudaName(const std::string& name) {
    if (!name.starts_with("hip")) {
        return name;
    }
    return name.find("LaunchKernel") != std::string::npos ? "cudaLaunchKernel" : "cuda" + name.substr(3);
}

}  // namespace

template <class Event>
auto& TraceBuilder::homeOf(const Event& event) {
    constexpr Home kHome = Descriptor<Event>::traits.home;
    [[maybe_unused]] const auto owner = event.*Descriptor<Event>::owner;
    if constexpr (kHome == Home::Gpu && std::is_same_v<decltype(owner), const StreamId>) {
        return grownTo(work_, catalog().streams()[owner].context);
    } else if constexpr (kHome == Home::Gpu) {
        return grownTo(work_, ContextId{owner});
    } else if constexpr (kHome == Home::Host) {
        return grownTo(trace_.hosts_, catalog().processOf(owner));
    } else {
        return trace_.ofWhole_;
    }
}

template <class Event>
void TraceBuilder::keep(Event event) {
    if constexpr (requires { stuck_.see(event, catalog()); }) {
        stuck_.see(event, catalog());
    }
    Span near = kAllTime;
    if constexpr (Timed<Event>) {
        if (!isUsable(spanOf(event))) {
            ++invalid_;
            return;
        }
        near = {startOf(event) - limits::kLongestEvent, startOf(event) + limits::kLongestEvent};
    }
    bool isPossible = true;
    forEachField<Event>([&](const auto& field) {
        if constexpr (auto& value = event.*field.member; std::is_same_v<decltype(value), std::int64_t&>) {
            if (field.role == Role::Amount || field.role == Role::Reading) {
                isPossible &= value >= (field.role == Role::Amount ? 0 : -limits::kLargestAmount) &&
                              value <= limits::kLargestAmount;
            } else if (field.role == Role::Time && !near.contains(value)) {
                value = 0;
            }
        }
    });
    if (!isPossible) {
        catalog().addProblem(
            {"invalid_values", 1, "Events with an impossible size or reading were left out."});
    } else if constexpr (std::is_same_v<Event, Sample>) {
        trace_.samples_.append(event);
    } else {
        homeOf(event).template array<Event>().append(event);
    }
}

void TraceBuilder::take(AnyEvent event) {
    std::visit([&](const auto* one) { keep(*one); }, event);
}

std::vector<GpuProcess> TraceBuilder::mergeContextsIntoGpuProcesses() {
    std::map<std::tuple<GpuId, std::int64_t, ProcessId>, GpuProcess> merged;
    const bool onlyOneGpu = catalog().gpus().size() == 1;
    for (ContextId id = 0; id < work_.size(); ++id) {
        GpuProcess& part = work_[id];
        bool isEmpty = true;
        part.forEachKind([&](auto events) { isEmpty &= events.empty(); });
        if (isEmpty) {
            continue;
        }
        if (catalog().contexts()[id].gpu == kNone) {
            // A GPU of its own, so that no contention is invented.
            catalog().editContext(id).gpu = onlyOneGpu ? GpuId() : catalog().addGpu({});
        }
        const Context& context = catalog().contexts()[id];
        GpuProcess& gpuProcess =
            merged[{context.gpu, catalog().processes()[context.process].pid, context.process}];
        gpuProcess.process_ = context.process;
        gpuProcess.gpu_ = context.gpu;
        part.forEachKind([&]<class Event>(std::span<const Event> /*events*/) {
            gpuProcess.array<Event>().absorb(std::move(part.array<Event>()));
        });
    }
    std::vector<GpuProcess> gpuProcesses;
    gpuProcesses.reserve(merged.size());
    for (auto& [key, gpuProcess] : merged) {
        gpuProcesses.push_back(std::move(gpuProcess));
    }
    return gpuProcesses;
}

void TraceBuilder::sortEvents() {
    // One task for each array, so that a single busy process keeps every thread at work.
    std::vector<std::function<void()>> tasks;
    trace_.forEachArray([&]<class Event>(std::span<const Event> events) {
        if constexpr (Timed<Event>) {
            if (events.size() > 1) {
                // The trace is the builder's own until it is finished.
                tasks.emplace_back(
                    [events] { sortByStart(std::span(const_cast<Event*>(events.data()), events.size())); });
            }
        }
    });
    forEachInParallel(
        tasks.size(), [&](std::size_t task) { tasks[task](); }, "Sorting");
}

void TraceBuilder::correctEstimatedStarts() {
    const auto isEstimated = [&](const GpuProcess& one) {
        return catalog().hasEstimatedTimes(one.process());
    };
    const bool hasUnrecordedRival = !catalog().fact(facts::kOtherGpuUsers).empty();
    std::int64_t guessed = 0;
    std::map<GpuId, std::vector<GpuProcess*>> byGpu;
    for (GpuProcess& gpuProcess : trace_.gpuProcesses_) {
        byGpu[gpuProcess.gpu()].push_back(&gpuProcess);
    }
    for (const auto& [gpu, sharers] : byGpu) {
        if ((sharers.size() < 2 && !hasUnrecordedRival) ||
            std::ranges::none_of(sharers, [&](const GpuProcess* one) { return isEstimated(*one); })) {
            continue;
        }
        std::vector<SpanSet> busy(sharers.size());
        for (std::size_t index = 0; index < sharers.size(); ++index) {
            for (const Kernel& kernel : sharers[index]->kernels()) {
                busy[index].append(spanOf(kernel));
            }
        }
        for (std::size_t index = 0; index < sharers.size(); ++index) {
            if (GpuProcess& own = *sharers[index]; isEstimated(own)) {
                const std::span<Kernel> kernels = own.array<Kernel>().edit();
                const auto wasRivalBusy = [&](Span wait) {
                    return std::ranges::any_of(busy, [&](const SpanSet& other) {
                        return &other != &busy[index] && !touching(other.spans(), wait).empty();
                    });
                };
                guessed += removeWaitsAfterCopies(kernels, own.transfers(), wasRivalBusy, hasUnrecordedRival);
                sortByStart(kernels);
            }
        }
    }
    if (guessed > 0) {
        catalog().addProblem(
            {"uncertain_starts", guessed,
             "Kernels behind a copy ended far later than usual. Hooks cannot tell whether they "
             "ran or waited; unrecorded processes use the GPU, so they are taken to have "
             "waited. Record those too, or use --tracer cupti."});
    }
}

void TraceBuilder::forgetStuckCorrelations() {
    const auto stuck = stuck_.all(catalog());
    if (stuck.empty()) {
        return;
    }
    std::int64_t unlinked = 0;
    const auto forget = [&](auto& home, ProcessId process) {
        home.forEachKind([&]<class Event>(std::span<const Event> /*events*/) {
            if constexpr (requires { &Event::correlation; }) {
                for (Event& event : home.template array<Event>().edit()) {
                    if (!stuck.contains({process, event.correlation})) {
                        continue;
                    }
                    event.correlation = 0;
                    unlinked += LivesIn<Event, Home::Gpu> ? 1 : 0;
                    // The agent finds a call's stack by that id too.
                    if constexpr (std::is_same_v<Event, Call>) {
                        event.function = catalog().internFunction(catalog().functionName(event.function));
                    }
                }
            }
        });
    };
    for (GpuProcess& gpuProcess : trace_.gpuProcesses_) {
        forget(gpuProcess, gpuProcess.process());
    }
    for (ProcessId process = 0; process < trace_.hosts_.size(); ++process) {
        forget(trace_.hosts_[process], process);
    }
    catalog().addProblem({"stuck_correlation", unlinked,
                          "CUPTI gave all the calls of a thread one id, so which call launched which work, "
                          "and from where, is unknown. It can do so after an earlier recording or a pause. "
                          "Start the program again, or use --tracer hooks."});
}

void TraceBuilder::linkWorkToCalls() {
    const std::size_t streams = catalog().streams().size();
    const std::vector<Launch>& launches = catalog().launches();
    std::atomic<std::int64_t> impossible = 0;
    forEachInParallel(trace_.gpuProcesses_.size(), [&](std::size_t id) {
        GpuProcess& gpuProcess = trace_.gpuProcesses_[id];
        impossible += removeImpossibleDurations(
            gpuProcess.array<Kernel>(), streams,
            [&](const Kernel& kernel) { return launches[kernel.launch].graphNode <= 0; });
        impossible +=
            removeImpossibleDurations(gpuProcess.array<Transfer>(), streams,
                                      [](const Transfer& transfer) { return transfer.graphNode == 0; });
        gpuProcess.calls_ = trace_.host(gpuProcess.process()).calls();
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

void TraceBuilder::describeHosts() {
    forEachInParallel(trace_.hosts_.size(), [&](std::size_t process) {
        HostProcess& host = trace_.hosts_[process];
        for (const Overhead& overhead : host.overheads()) {
            if (classifyOverhead(trace_.catalog().text(overhead.name)) == OverheadKind::Paused) {
                host.paused_.append(spanOf(overhead));
            }
        }
        host.pausedOnGpu_ = findPausesOnGpu(trace_, ProcessId(process));
        host.missingWork_ = findMissingWork(trace_, ProcessId(process));
    });
}

Trace TraceBuilder::finish() {
    trace_.gpuProcesses_ = mergeContextsIntoGpuProcesses();
    trace_.hosts_.resize(catalog().processes().size());
    trace_.samples_.sort();
    sortEvents();
    correctEstimatedStarts();
    forgetStuckCorrelations();
    linkWorkToCalls();

    std::optional<Span> bounds;
    trace_.forEachArray([&]<class Event>(std::span<const Event> events) {
        if constexpr (Descriptor<Event>::traits.boundsTrace) {
            if (!events.empty()) {
                // A range is half-open, so it must reach past an instant to hold it.
                widenHull(bounds, {startOf(events.front()), startOf(events.back()) + 1});
                if constexpr (Lasting<Event>) {
                    widenHull(bounds, hullOfSorted(events));
                }
            }
            trace_.gpuSpan_ = LivesIn<Event, Home::Gpu> ? bounds.value_or(Span{}) : trace_.gpuSpan_;
        }
    });
    for (CounterId counter = 0; counter < catalog().counters().size(); ++counter) {
        if (const std::span<const Nanos> times = trace_.samples(counter).times(); !times.empty()) {
            widenHull(bounds, {times.front(), times.back() + 1});
        }
    }
    trace_.span_ = bounds.value_or(Span{});

    for (const StringId name : catalog().functions()) {
        trace_.callKinds_.push_back(classifyCall(asCudaName(catalog().text(name))));
    }
    if (invalid_ > 0) {
        catalog().addProblem({"invalid_timestamps", invalid_,
                              "Events without a usable time were left out. CUPTI gives none for work that "
                              "had not finished when the recording ended."});
    }
    trace_.catalog_ = std::move(catalog());
    describeHosts();
    return std::move(trace_);
}

}  // namespace slicescope
