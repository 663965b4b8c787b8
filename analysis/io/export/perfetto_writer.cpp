#include <fmt/ranges.h>

#include <map>

#include "analysis/features/chip/quantities.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/perfetto_tracks.h"
#include "analysis/model/names.h"
#include "analysis/render/writers.h"

namespace slicescope {
namespace {

enum class TrackKind { Kernels, Transfers, Calls, Ranges, Overheads, Memory, Jobs, Stays };

/// Viewers read times as doubles, which lose the nanoseconds of an epoch clock, and drop negative ones.
Nanos originOf(const Trace& trace, const Sharing& sharing) {
    Nanos origin = trace.span().start;
    for (const GpuSharing& gpu : sharing.gpus) {
        origin = gpu.stays.empty() ? origin : std::min(origin, gpu.stays.front().start);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const auto overheads = trace.host(process).overheads();
        origin = overheads.empty() ? origin : std::min(origin, overheads.front().start);
    }
    return origin;
}

std::int64_t largestPidOf(const Catalog& catalog) {
    std::int64_t largest = 0;
    for (const Process& process : catalog.processes()) {
        largest = process.pid > perfetto::kLargestPid ? largest : std::max(largest, process.pid);
    }
    return largest;
}

class TraceEvents {
public:
    TraceEvents(const Trace& trace, Nanos origin, TextStream& out)
        : trace_(trace),
          catalog_(trace.catalog()),
          origin_(origin),
          out_(out),
          threads_(out, largestPidOf(catalog_)),
          names_(catalog_.strings().size()),
          shapes_(catalog_.launches().size()),
          counters_(catalog_.counters().size()) {
        for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
            gpuProcesses_[{gpuProcess.process(), gpuProcess.gpu()}] = &gpuProcess;
        }
        for (ProcessId process = 0; process < catalog_.processes().size(); ++process) {
            firstFlow_.push_back(arrows_.size());
            arrows_.resize(arrows_.size() + trace.host(process).calls().size());
        }
    }

    void addStays(GpuId gpu, std::span<const Stay> stays, const Sharing& sharing) {
        for (const Stay& stay : stays) {
            const bool isKnown = stay.gpuProcess != kNone;
            const bool isMeasured =
                isKnown && sharing.of(stay.gpuProcess).sourceAt(stay.start) == Source::Measured;
            begin(track(TrackKind::Stays, gpu,
                        [&] {
                            return perfetto::Track(threads_.addProcess(trace_.gpuLabel(gpu)),
                                                   "Who had the GPU", false);
                        }),
                  spanOf(stay), "stay",
                  jsonString(isKnown ? trace_.processLabel(trace_.processOf(stay.gpuProcess))
                                     : "an unrecorded process"));
            out_ << R"(,"args":{"source":")"
                 << (stay.guessed ? "guessed"
                     : isMeasured ? "measured"
                                  : "inferred")
                 << "\"}}";
        }
    }

    void operator()(const Kernel& kernel) {
        const Launch& launch = trace_.launchOf(kernel);
        beginWork(kernel, TrackKind::Kernels, "cuda_kernel", text(launch.name));
        out_ << shapes_.of(kernel.launch, [&] {
            return launch.grid[0] == 0
                       ? "}}"
                       : fmt::format(R"(,"grid":"{}","block":"{}"}}}})", fmt::join(launch.grid, "x"),
                                     fmt::join(launch.block, "x"));
        });
    }
    void operator()(const Transfer& transfer) {
        beginWork(transfer, TrackKind::Transfers, transfer.isMemset() ? "cuda_memset" : "cuda_copy",
                  quotedWord(nameOf(transfer.kind)));
        out_ << R"(,"bytes":)" << transfer.bytes << R"(,"from":")" << nameOf(transfer.from) << R"(","to":")"
             << nameOf(transfer.to) << "\"}}";
    }
    void operator()(const Call& call) {
        begin(threadTrack(TrackKind::Calls, call.thread, "CUDA calls"), spanOf(call), "cuda_call",
              text(catalog_.functions()[call.function]));
        const std::size_t flow = flowOf(call);
        addFlow(flow, arrows_[flow].arrives, arrows_[flow].leaves);
        out_ << R"(,"args":{"correlation":)" << call.correlation;
        if (call.result != 0) {
            out_ << R"(,"error":)" << call.result;
        }
        out_ << "}}";
    }
    void operator()(const Range& range) {
        begin(threadTrack(TrackKind::Ranges, range.thread, "NVTX"), spanOf(range), "nvtx", text(range.name));
        range.domain == 0 ? out_ << "}" : out_ << R"(,"args":{"domain":)" << text(range.domain) << "}}";
    }
    void operator()(const Overhead& overhead) {
        begin(threadTrack(TrackKind::Overheads, overhead.thread, "overhead"), spanOf(overhead), "overhead",
              text(overhead.name));
        out_ << "}";
    }
    void operator()(const MemoryEvent& event) {
        begin(track(TrackKind::Memory, event.process,
                    [&] { return perfetto::Track(pidOf(event.process), "Unified memory", true); }),
              spanOf(event), "memory", quotedWord(nameOf(event.kind)));
        out_ << fmt::format(R"(,"args":{{"amount":{},"address":"{:#x}","detail":"{}"}}}})", event.amount,
                            event.address, nameOf(event.detail));
    }
    void operator()(const Job& job) {
        const std::string_view kind = nameOf(job.kind);
        const auto owner = std::tuple(job.process, job.engine, job.kind);
        const auto id = jobTracks_.try_emplace(owner, jobTracks_.size()).first->second;
        begin(track(TrackKind::Jobs, id,
                    [&] {
                        return perfetto::Track(
                            pidOf(job.process),
                            job.engine == 0 ? std::string(kind) : catalog_.text(job.engine), false);
                    }),
              spanOf(job), "job", quotedWord(kind));
        out_ << R"(,"args":{"sequence":)" << job.sequence << "}}";
    }
    void operator()(const Sample& sample) {
        const Counter& counter = catalog_.counters()[sample.counter];
        const QuantityStyle style = styleOf(counter.quantity);
        out_ << counters_.of(sample.counter, [&] {
            return fmt::format(",\n{{\"ph\":\"C\",\"name\":{},\"pid\":{},\"ts\":",
                               jsonString(fmt::format("{} ({})", counterLabel(counter), counter.source)),
                               pidOf(kNone));
        });
        addMicroseconds(sample.time - origin_);
        out_ << fmt::format(R"(,"args":{{"{}":{}}}}})", style.unit.empty() ? "value" : style.unit,
                            static_cast<double>(sample.value) / style.scale);
        out_.flushIfFull();
    }
    /// Calls show the first two, and stays the third.
    void operator()(const Sync& /*sync*/) {}
    void operator()(const EventRecord& /*record*/) {}
    void operator()(const ContextSwitch& /*record*/) {}

private:
    /// Those of one call.
    struct Arrows {
        bool leaves : 1 = false;
        bool arrives : 1 = false;
    };

    static std::string quotedWord(std::string_view word) { return fmt::format("\"{}\"", word); }
    const std::string& text(StringId id) {
        return names_.of(id, [&] { return jsonString(catalog_.text(id)); });
    }

    /// What is nobody's goes under the machine.
    std::int64_t pidOf(ProcessId process) {
        const auto [entry, isNew] = pids_.try_emplace(process);
        if (isNew) {
            entry->second = process == kNone ? threads_.addProcess("Machine")
                                             : threads_.addProcess(trace_.processLabel(process),
                                                                   catalog_.processes()[process].pid);
        }
        return entry->second;
    }

    template <class Make>
    perfetto::Track& track(TrackKind kind, std::size_t owner, Make make) {
        const auto known = tracks_.find({kind, owner});
        return (known != tracks_.end() ? known : tracks_.emplace(std::pair(kind, owner), make()).first)
            ->second;
    }

    perfetto::Track& threadTrack(TrackKind kind, ThreadId id, std::string_view what) {
        return track(kind, id, [&] {
            const Thread& thread = catalog_.threads()[id];
            return perfetto::Track(
                pidOf(thread.process),
                fmt::format("{} {}: {}", thread.name.empty() ? "Thread" : thread.name, thread.tid, what),
                true);
        });
    }

    void addMicroseconds(Nanos time) {
        constexpr std::string_view kPadding = ".00";
        const Nanos fraction = time % 1000;
        out_ << time / 1000 << kPadding.substr(0, fraction < 10 ? 3 : fraction < 100 ? 2 : 1) << fraction;
    }

    /// Leaves the event's object open. The name is JSON.
    void begin(perfetto::Track& on, Span span, std::string_view category, std::string_view name) {
        out_.flushIfFull();
        const std::string& place = threads_.placeOn(on, span);
        out_ << ",\n{\"ph\":\"X\",\"cat\":\"" << category << R"(","name":)" << name << "," << place
             << R"(,"ts":)";
        addMicroseconds(span.start - origin_);
        out_ << R"(,"dur":)";
        addMicroseconds(span.length());
    }

    std::size_t flowOf(const Call& call) const {
        const ProcessId process = catalog_.threads()[call.thread].process;
        return firstFlow_[process] + (&call - trace_.host(process).calls().data());
    }

    void addFlow(std::size_t flow, bool arrives, bool leaves) {
        if (arrives || leaves) {
            out_ << R"(,"bind_id":)" << static_cast<std::int64_t>(flow + 1)
                 << (arrives ? R"(,"flow_in":true)" : "") << (leaves ? R"(,"flow_out":true)" : "");
        }
    }

    /// Leaves its `args` open too.
    template <class Work>
    void beginWork(const Work& work, TrackKind kind, std::string_view category, std::string_view name) {
        const Stream& stream = catalog_.streams()[work.stream];
        const Context& context = catalog_.contexts()[stream.context];
        begin(track(kind, work.stream,
                    [&] {
                        return perfetto::Track(pidOf(context.process),
                                               fmt::format("GPU {} stream {}{}", context.gpu, stream.number,
                                                           kind == TrackKind::Kernels ? "" : ": copies"),
                                               false);
                    }),
              spanOf(work), category, name);
        if (const Call* call = gpuProcesses_.at({context.process, context.gpu})->callOf(work)) {
            const std::size_t flow = flowOf(*call);
            // Viewers draw arrows only forwards in time, so one that skewed clocks reverse is turned round.
            const bool isEarly = work.start < call->start;
            Arrows& arrows = arrows_[flow];
            addFlow(flow, !isEarly, isEarly && !arrows.arrives);
            arrows = {.leaves = arrows.leaves || !isEarly, .arrives = arrows.arrives || isEarly};
        }
        out_ << R"(,"args":{"correlation":)" << work.correlation;
    }

    const Trace& trace_;
    const Catalog& catalog_;
    Nanos origin_;
    TextStream& out_;
    perfetto::Threads threads_;
    TextCache names_;
    TextCache shapes_;
    TextCache counters_;
    std::map<ProcessId, std::int64_t> pids_;
    std::map<std::pair<TrackKind, std::size_t>, perfetto::Track> tracks_;
    std::map<std::tuple<ProcessId, StringId, Job::Kind>, std::size_t> jobTracks_;
    std::map<std::pair<ProcessId, GpuId>, const GpuProcess*> gpuProcesses_;
    /// By ProcessId: where its calls begin in arrows_, which the GPU's work fills in before they are written.
    std::vector<std::size_t> firstFlow_;
    std::vector<Arrows> arrows_;
};

std::string problemsOf(const Cut& cut) {
    std::vector<Problem> problems = cut.remarks();
    std::ranges::copy(cut.trace().problems(), std::back_inserter(problems));
    std::vector<std::string> objects;
    objects.reserve(problems.size());
    for (const Problem& problem : problems) {
        objects.push_back(fmt::format(R"({{"kind":{},"count":{},"message":{}}})", jsonString(problem.kind),
                                      problem.count, jsonString(problem.message)));
    }
    return fmt::format("[{}]", fmt::join(objects, ","));
}

}  // namespace

void writePerfetto(const Cut& cut, const Sharing& sharing, const WriteBytes& write) {
    const Trace& trace = cut.trace();
    const Nanos origin = originOf(trace, sharing);
    TextStream out(write);
    // Every event begins with its comma, so the list opens with one that says nothing.
    out << "{\"traceEvents\":[\n"
        << R"({"ph":"M","name":"slicescope","pid":0,"tid":0,"args":{}})";
    TraceEvents events(trace, origin, out);
    for (GpuId gpu = 0; gpu < sharing.gpus.size(); ++gpu) {
        events.addStays(gpu, touching<Stay>(sharing.gpus[gpu].stays, cut.reach()), sharing);
    }
    cut.forEachEvent(events);
    out << "\n],\n"
        << R"("displayTimeUnit":"ns","baseTimeNanoseconds":)" << origin << R"(,"otherData":{"complete":)"
        << (trace.complete() ? "true" : "false") << R"(,"problems":)" << problemsOf(cut) << "}}\n";
    out.flush();
}

}  // namespace slicescope
