#include <fmt/ranges.h>

#include <set>

#include "analysis/features/chip/quantities.h"
#include "analysis/features/device_memory/device_use.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/perfetto/encoder.h"
#include "analysis/io/export/perfetto/track.h"
#include "analysis/table/format.h"

namespace slicescope::perfetto {
namespace {

/// That of Linux. Viewers hold pids in 32 bits.
constexpr std::int64_t kLargestPid = 1 << 22;

enum class TrackKind {
    Kernels,
    Transfers,
    Calls,
    Ranges,
    Operators,
    Functions,
    Overheads,
    States,
    OsCalls,
    Memory,
    Jobs,
    Stays
};

/// Viewers read JSON's times as doubles, which lose the nanoseconds of an epoch clock, and drop negative
/// ones.
Nanos originOf(const Trace& trace, const Sharing& sharing) {
    Nanos origin = trace.span().start;
    const auto reach = [&](const auto& events) {
        origin = events.empty() ? origin : std::min(origin, events.front().start);
    };
    for (const GpuSharing& gpu : sharing.gpus) {
        reach(gpu.stays);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        reach(trace.host(process).overheads());
        reach(trace.host(process).events<Operator>());
    }
    return origin;
}

/// Lays a trace's events out on tracks.
class TraceEvents {
public:
    TraceEvents(const Trace& trace, Nanos origin, Encoder& out)
        : trace_(trace),
          catalog_(trace.catalog()),
          origin_(origin),
          out_(out),
          shapes_(catalog_.launches().size()),
          counters_(catalog_.counters().size()) {
        for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
            gpuProcesses_[{gpuProcess.process(), gpuProcess.gpu()}] = &gpuProcess;
        }
        for (ProcessId process = 0; const Process& described : catalog_.processes()) {
            firstFlow_.push_back(arrows_.size());
            arrows_.resize(arrows_.size() + trace.host(process++).calls().size());
            nextNumber_ =
                described.pid > kLargestPid ? nextNumber_ : std::max(nextNumber_, described.pid + 1);
        }
    }

    void addStays(GpuId gpu, std::span<const Stay> stays, const Sharing& sharing) {
        for (const Stay& stay : stays) {
            const bool isKnown = stay.gpuProcess != kNone;
            const bool isMeasured =
                isKnown && sharing.of(stay.gpuProcess).sourceAt(stay.start) == Source::Measured;
            add(track(TrackKind::Stays, gpu,
                      [&] { return Track(addProcess(trace_.gpuLabel(gpu)), "Who had the GPU", false); }),
                spanOf(stay), "stay",
                isKnown ? trace_.processLabel(trace_.processOf(stay.gpuProcess)) : "an unrecorded process",
                {{"source", Text(stay.guessed ? "guessed"
                                 : isMeasured ? "measured"
                                              : "inferred")}});
        }
    }

    void addDeviceUse(const DeviceUse& use, Span range) {
        const std::string name =
            use.gpu == kNone ? "Device memory" : fmt::format("Memory of GPU {}", use.gpu);
        for (const auto& [what, bytes] :
             {std::pair(" used", &DeviceUse::Level::used), std::pair(" held", &DeviceUse::Level::held)}) {
            out_.addCounter(pidOf(use.process), name + what, "B");
            for (const DeviceUse::Level& level : use.levelsIn(range)) {
                out_.addReading(counterCount_, std::max({level.start, origin_, range.start}) - origin_,
                                static_cast<double>(level.*bytes));
            }
            ++counterCount_;
        }
    }

    void operator()(const Kernel& kernel) {
        const Launch& launch = trace_.launchOf(kernel);
        auto& [grid, block] = shapes_[kernel.launch];
        if (grid.empty()) {
            grid = fmt::format("{}", fmt::join(launch.grid, "x"));
            block = fmt::format("{}", fmt::join(launch.block, "x"));
        }
        add(streamTrack(TrackKind::Kernels, kernel.stream), spanOf(kernel), "cuda_kernel", launch.name,
            {{"correlation", std::int64_t{kernel.correlation}}, {"grid", Text(grid)}, {"block", Text(block)}},
            launch.grid[0] == 0 ? 2 : 0, flowOfWork(kernel));
    }
    void operator()(const Transfer& transfer) {
        add(streamTrack(TrackKind::Transfers, transfer.stream), spanOf(transfer),
            transfer.isMemset() ? "cuda_memset" : "cuda_copy", nameOf(transfer.kind),
            {{"correlation", std::int64_t{transfer.correlation}},
             {"bytes", transfer.bytes},
             {"from", nameOf(transfer.from)},
             {"to", nameOf(transfer.to)}},
            0, flowOfWork(transfer));
    }
    void operator()(const Call& call) {
        const std::size_t index = indexOf(call);
        const Arrows arrows = arrows_[index];
        add(threadTrack(TrackKind::Calls, call.thread, "CUDA calls"), spanOf(call), "cuda_call",
            catalog_.functions()[call.function],
            {{"correlation", std::int64_t{call.correlation}}, {"error", std::int64_t{call.result}}},
            call.result == 0 ? 1 : 0, Flow{index, arrows.work, true, arrows.arrives, arrows.leaves});
    }
    void operator()(const Range& range) {
        add(threadTrack(TrackKind::Ranges, range.thread, "NVTX"), spanOf(range), "nvtx", range.name,
            {{"domain", Text(range.domain)}}, range.domain == 0 ? 1 : 0);
    }
    void operator()(const Operator& event) {
        add(event.kind == Operator::Kind::Operator
                ? threadTrack(TrackKind::Operators, event.thread, "operators")
                : threadTrack(TrackKind::Functions, event.thread, "Python"),
            spanOf(event), nameOf(event.kind), event.name, {{"shapes", Text(event.shapes)}},
            event.shapes == 0 ? 1 : 0);
    }
    void operator()(const ThreadSpan& span) {
        add(threadTrack(TrackKind::States, span.thread, "state"), spanOf(span), "thread_state",
            nameOf(span.state), {{"rival", Text(span.rivalName)}}, span.rivalName == 0 ? 1 : 0);
    }
    void operator()(const OsCall& call) {
        add(threadTrack(TrackKind::OsCalls, call.thread, "OS calls"), spanOf(call), "os_call", call.name, {});
    }
    void operator()(const Overhead& overhead) {
        add(threadTrack(TrackKind::Overheads, overhead.thread, "overhead"), spanOf(overhead), "overhead",
            overhead.name, {});
    }
    void operator()(const MemoryEvent& event) {
        add(track(TrackKind::Memory, event.process,
                  [&] { return Track(pidOf(event.process), "Unified memory", true); }),
            spanOf(event), "memory", nameOf(event.kind),
            {{"amount", event.amount},
             {"address", Text(fmt::format("{:#x}", event.address))},
             {"detail", nameOf(event.detail)}});
    }
    void operator()(const Job& job) {
        const std::string_view kind = nameOf(job.kind);
        const auto id =
            jobTracks_.try_emplace({job.process, job.engine, job.kind}, jobTracks_.size()).first->second;
        add(track(TrackKind::Jobs, id,
                  [&] {
                      return Track(pidOf(job.process),
                                   job.engine == 0 ? std::string(kind) : catalog_.text(job.engine), false);
                  }),
            spanOf(job), "job", kind, {{"sequence", job.sequence}});
    }
    void operator()(const Sample& sample) {
        const Counter& counter = catalog_.counters()[sample.counter];
        const QuantityStyle style = styleOf(counter.quantity);
        std::optional<std::size_t>& number = counters_[sample.counter];
        if (!number) {
            out_.addCounter(pidOf(kNone), fmt::format("{} ({})", counterLabel(counter), counter.source),
                            style.unit);
            number = counterCount_++;
        }
        out_.addReading(*number, sample.time - origin_, static_cast<double>(sample.value) / style.scale);
    }
    /// Calls show the first three, stays the next, and counters the last.
    void operator()(const Sync& /*sync*/) {}
    void operator()(const EventRecord& /*record*/) {}
    void operator()(const GraphNode& /*node*/) {}
    void operator()(const StackSample& /*sample*/) {}
    void operator()(const ContextSwitch& /*record*/) {}
    void operator()(const DeviceMemory& /*event*/) {}

private:
    /// Those of one call.
    struct Arrows {
        std::uint32_t work : 30 = 0;
        bool leaves : 1 = false;
        bool arrives : 1 = false;
    };

    /// The pid is kept if a viewer can take it and it is still free.
    std::int64_t addProcess(std::string_view name, std::int64_t pid = 0) {
        if (pid <= 0 || pid > kLargestPid || !takenPids_.insert(pid).second) {
            pid = nextNumber_++;
        }
        out_.addProcess(pid, name);
        return pid;
    }

    /// What is nobody's goes under the machine.
    std::int64_t pidOf(ProcessId process) {
        const auto [entry, isNew] = pids_.try_emplace(process);
        if (isNew) {
            entry->second = process == kNone
                                ? addProcess("Machine")
                                : addProcess(trace_.processLabel(process), catalog_.processes()[process].pid);
        }
        return entry->second;
    }

    template <class Make>
    Track& track(TrackKind kind, std::size_t owner, Make make) {
        const auto known = tracks_.find({kind, owner});
        return (known != tracks_.end() ? known : tracks_.emplace(std::pair(kind, owner), make()).first)
            ->second;
    }

    Track& threadTrack(TrackKind kind, ThreadId id, std::string_view what) {
        return track(kind, id, [&] {
            const Thread& thread = catalog_.threads()[id];
            return Track(
                pidOf(thread.process),
                fmt::format("{} {}: {}", thread.name.empty() ? "Thread" : thread.name, thread.tid, what),
                true);
        });
    }

    Track& streamTrack(TrackKind kind, StreamId id) {
        return track(kind, id, [&] {
            const Stream& stream = catalog_.streams()[id];
            const Context& context = catalog_.contexts()[stream.context];
            return Track(pidOf(context.process),
                         fmt::format("GPU {} stream {}{}", context.gpu, stream.number,
                                     kind == TrackKind::Kernels ? "" : ": copies"),
                         false);
        });
    }

    /// The last `unknown` arguments are left out.
    void add(Track& on, Span span, std::string_view category, const Text& name,
             std::initializer_list<Argument> arguments, std::size_t unknown = 0,
             std::optional<Flow> flow = std::nullopt) {
        const std::size_t lane = on.laneFor(span);
        if (lane == on.lanes.size()) {
            out_.addLane(on.pid, nextNumber_++,
                         lane == 0 ? on.name : fmt::format("{} ({})", on.name, lane + 1));
            on.lanes.push_back(laneCount_++);
        }
        out_.addSlice({on.lanes[lane],
                       {span.start - origin_, span.end - origin_},
                       category,
                       name,
                       {arguments.begin(), arguments.size() - unknown},
                       flow});
    }

    std::size_t indexOf(const Call& call) const {
        const ProcessId process = catalog_.threads()[call.thread].process;
        return firstFlow_[process] + (&call - trace_.host(process).calls().data());
    }

    template <class Work>
    std::optional<Flow> flowOfWork(const Work& work) {
        const Context& context = catalog_.contexts()[catalog_.streams()[work.stream].context];
        const Call* const call = gpuProcesses_.at({context.process, context.gpu})->callOf(work);
        if (call == nullptr) {
            return std::nullopt;
        }
        // Viewers draw arrows only forwards in time, so one that skewed clocks reverse is turned round.
        const bool isEarly = work.start < call->start;
        Arrows& arrows = arrows_[indexOf(*call)];
        const Flow flow{indexOf(*call), arrows.work++, false, !isEarly, isEarly && !arrows.arrives};
        arrows.leaves = arrows.leaves || !isEarly;
        arrows.arrives = arrows.arrives || isEarly;
        return flow;
    }

    const Trace& trace_;
    const Catalog& catalog_;
    Nanos origin_;
    Encoder& out_;
    /// By LaunchId: the grid and the block.
    std::vector<std::pair<std::string, std::string>> shapes_;
    /// By CounterId: the encoder's number.
    std::vector<std::optional<std::size_t>> counters_;
    std::size_t counterCount_ = 0;
    std::size_t laneCount_ = 0;
    /// For pids and tids of our own.
    std::int64_t nextNumber_ = 1;
    std::set<std::int64_t> takenPids_;
    std::map<ProcessId, std::int64_t> pids_;
    std::map<std::pair<TrackKind, std::size_t>, Track> tracks_;
    std::map<std::tuple<ProcessId, StringId, Job::Kind>, std::size_t> jobTracks_;
    std::map<std::pair<ProcessId, GpuId>, const GpuProcess*> gpuProcesses_;
    /// By ProcessId: where its calls begin in arrows_, which the GPU's work fills in before they are written.
    std::vector<std::size_t> firstFlow_;
    std::vector<Arrows> arrows_;
};

}  // namespace
}  // namespace slicescope::perfetto

namespace slicescope {

void writePerfetto(const Cut& cut, const Analysis& analysis, PerfettoFormat format, const WriteBytes& write) {
    using namespace perfetto;
    const Trace& trace = cut.trace();
    const Sharing& sharing = sharingOf(analysis);
    const Nanos origin = originOf(trace, sharing);
    const auto encoder =
        (format == PerfettoFormat::Json ? jsonEncoder : protobufEncoder)(trace.catalog(), write);
    TraceEvents events(trace, origin, *encoder);
    for (GpuId gpu = 0; gpu < sharing.gpus.size(); ++gpu) {
        events.addStays(gpu, touching<Stay>(sharing.gpus[gpu].stays, cut.reach()), sharing);
    }
    cut.forEachEvent(events);
    for (const DeviceUse& use : deviceUsesOf(analysis)) {
        if (cut.keeps(use.process)) {
            events.addDeviceUse(use, cut.range());
        }
    }
    std::vector<Problem> problems = cut.remarks();
    std::ranges::copy(trace.problems(), std::back_inserter(problems));
    encoder->finish(origin, trace.complete(), problems);
}

}  // namespace slicescope
