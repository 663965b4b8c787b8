#pragma once

#include <functional>

#include "analysis/features/what_if/model/model.h"

// Changes to a program, as changes to the times of its model.
namespace slicescope::what_if {

/// Which end of what is uncertain to take.
enum class Lean : std::uint8_t { Likely, Quick, Slow };

template <class Value>
Value byLean(Lean lean, Value likely, Value quick, Value slow) {
    return lean == Lean::Likely ? likely : lean == Lean::Quick ? quick : slow;
}

/// One program's times while they are being changed.
struct Editing {
    const Scope& scope;
    const Model& model;
    const Program& program;
    Times& times;
    Lean lean = Lean::Likely;
    /// What concerns all programs is done with the first that is edited.
    bool isFirst = true;

    /// Visits each link with its note. One that has been undone is passed over.
    template <class Visit>
    void forEachLink(Visit visit) const {
        for (LinkId link = program.firstLink; link < program.endOfLinks; ++link) {
            if (times.delays[link] != kUnlinked) {
                visit(link, model.notes[link]);
            }
        }
    }
    /// Visits each task that is a kernel, copy or memset of the trace.
    template <class Visit>
    void forEachWork(Visit visit) const {
        for (TaskId task = program.tasks.first; task < program.tasks.end; ++task) {
            if (model.works[task] != kNone) {
                visit(task, scope.trace.gpuProcess(model.ownerOf(task)), model.works[task]);
            }
        }
    }
    void shorten(LinkId link, Nanos by) const {
        times.delays[link] = std::max<Nanos>(0, times.delays[link] - by);
    }
    void limit(LinkId link, Nanos most) const { times.delays[link] = std::min(times.delays[link], most); }
    /// Takes out the work, with the call that issued it.
    void remove(TaskId task) const;
};

/// It is given each program of a model in turn. Several combine when they are applied in order.
using Edit = std::function<void(const Editing&)>;

/// With `only`, they lack the tasks and links of other programs.
Times timesWith(const Scope& scope, const Model& model, std::span<const Edit> edits, Lean lean = Lean::Likely,
                const Program* only = nullptr);
/// Applies it to that process alone.
Edit onlyFor(ProcessId process, Edit edit);

// The GPU's work. A factor of 0 removes the thing.

/// Takes a factor for each LaunchId.
Edit scaleKernels(std::vector<double> factors);
/// Takes the time within the spans out of the work that ran in them, and out of the waits for it to start.
Edit cutOnGpu(SpanSet spans);
/// The same for a share of each kernel that started in them, by LaunchId.
Edit speedUpKernels(SpanSet spans, std::vector<double> shares);
Edit pinCopies();
/// Undoes the links that have this flaw.
Edit mend(HoldCause flaw);

// The host.

struct NamedFactor {
    std::string name;
    double factor = 1;
};
/// The host's time within the ranges, and the work launched within them.
Edit scaleRanges(std::vector<NamedFactor> ranges);
/// The host's time with the functions on its stack.
Edit scaleFunctions(std::vector<NamedFactor> functions);
/// Takes the time within the spans out of that thread, or with kNone out of all.
Edit cutOnHost(SpanSet spans, ThreadId thread = kNone);
/// The same for the time in which threads were in that state.
Edit cutState(ThreadState state);
Edit launchAsGraphs();
/// Takes the waits for which it is true out of the program.
Edit dropWaits(std::function<bool(const Call&)> isDropped);
/// What the tracer added to each launch on the host, and behind each piece of work.
Edit removeTracing();
/// Under Lean::Quick and Lean::Slow, by as much as one run differs from the next.
Edit varyAsRunsDo();

// Sharing.

/// Each GPU is left to those for which it is false. kNone stands for the processes that are not in the trace.
Edit moveOffGpu(std::function<bool(GpuProcessId)> leaves);
Edit setSlice(Nanos slice);

/// Whether the trace tells what its tracer cost the process. Takes kNone too.
bool isCalibrated(const Trace& trace, ProcessId process);

}  // namespace slicescope::what_if
