#pragma once

#include "analysis/features/frames/frames.h"
#include "analysis/features/stalls/stall_types.h"
#include "analysis/features/what_if/model/graph.h"
#include "analysis/table/scope.h"

// A stretch of a trace as a Graph that plays as it ran, with what each task and link stands for.
namespace slicescope::what_if {

enum class LinkKind : std::uint8_t {
    /// A thread between two calls.
    Host,
    /// The same, where it sleeps until its clock's next tick. The delay is only what it worked.
    Rest,
    /// From the start of a call to its end, apart from any wait.
    Call,
    /// From work to the end of the call that waited for it.
    Wait,
    /// The same for a launch that waited for room in a full queue.
    Room,
    /// From a call to its work.
    Launch,
    /// From a kernel to the next in its stream.
    Next,
    /// Any other from work to work.
    Cross,
    /// The GPU was idle before work whose launch the trace lacks.
    Idle,
    /// No change alters it.
    Fixed,
};
inline constexpr std::size_t kLinkKinds = static_cast<std::size_t>(LinkKind::Fixed) + 1;

struct LinkNote {
    /// From the recorded time of one task to that of the other.
    Span span;
    /// The call that it lies in, launches by, or on the host leads to. May be null.
    const Call* call = nullptr;
    ThreadId thread = kNone;
    LinkKind kind = LinkKind::Fixed;
    /// The remedy for this cause undoes the link, or shortens it.
    HoldCause flaw = HoldCause::None;
    /// Its call waits for results that the program wants.
    bool isOnPurpose = false;

    bool isOnHost() const {
        return kind == LinkKind::Host || kind == LinkKind::Rest || kind == LinkKind::Call;
    }
};

/// One frame of a loop.
struct Lap {
    /// Null for a piece of a run that has no frames.
    const Frame* frame = nullptr;
    TaskId begin = 0;
    /// The last of its work in each stream.
    std::vector<TaskId> ends;
};

struct Loop {
    /// Null where the stretch has no whole frame.
    const FrameSeries* series = nullptr;
    std::vector<Lap> laps;

    bool isPaced() const { return series != nullptr && series->pace.isPaced == true; }
};

/// One process's part of a model.
struct Program {
    /// kNone for the processes that are not in the trace.
    ProcessId process = kNone;
    TaskRange tasks;
    LinkId firstLink = 0;
    LinkId endOfLinks = 0;
    /// Its first and last work.
    TaskId firstWork = kNone;
    TaskId lastWork = kNone;
    /// Indices into Graph::tenants.
    std::vector<std::uint32_t> tenants;
    /// The main one first. Empty where it is only a rival.
    std::vector<Loop> loops;
    /// By LinkKind: the median delay of those links that decided when their task started.
    std::array<Nanos, kLinkKinds> usual{};
    /// The median time of the calls that launched a kernel and did not wait.
    Nanos usualLaunch = 0;
    /// By what share those calls were slower or quicker for a while.
    double hostDrift = 0;

    Nanos usualDelayOf(LinkKind kind) const { return usual.at(static_cast<std::size_t>(kind)); }
};

struct Model {
    Span window;
    Graph graph;
    Times times;
    Schedule recorded;
    /// What play() makes of the graph with no change.
    Schedule replayed;
    std::vector<LinkNote> notes;
    /// By task; kNone on the host, and for the stays of a process whose work was not recorded.
    std::vector<WorkId> works;
    /// By user; kNone for the processes that are not in the trace.
    std::vector<GpuProcessId> gpuProcesses;
    std::vector<Program> programs;

    /// Null if it has no work in the window.
    const Program* programOf(ProcessId process) const;
    /// The task must have a work.
    GpuProcessId ownerOf(TaskId task) const { return gpuProcesses[graph.tasks[task].user]; }
    /// Whether it takes turns with another, given these slices.
    bool sharesGpu(const Program& program, std::span<const Nanos> slices) const;
};

/// Processes that share GPUs at the same time, and so are played together.
struct Company {
    std::vector<ProcessId> processes;
    /// The hull of their steady parts, within the scope's range.
    Span span;
};

/// Of the work that starts in the window.
Model buildModel(const Analysis& analysis, const Company& company, Span window);

/// The models of a company's whole span, or of evenly spread samples if it has much work.
struct Samples {
    std::vector<Model> models;
    bool isWhole = true;
};

/// Empty for a process with no work in the range.
const Samples& samplesOf(const Scope& scope, ProcessId process);

}  // namespace slicescope::what_if
