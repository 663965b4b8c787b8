#include "analysis/features/what_if/edits/edit.h"
#include "analysis/features/what_if/model/copy_speeds.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

/// A framework's blocking upload is an asynchronous one and a sync, and pinning is of use only without that
/// sync.
void dropSyncsAfterUploads(const Editing& editing) {
    std::unordered_map<ThreadId, const Call*> uploads;
    std::unordered_map<ThreadId, const Call*> syncs;
    editing.forEachLink([&](LinkId link, const LinkNote& note) {
        if (note.kind == LinkKind::Launch) {
            const TaskId task = editing.model.graph.links[link].to;
            const Transfer* copy = frames::transferOf(
                editing.scope.trace.gpuProcess(editing.model.ownerOf(task)), editing.model.works[task]);
            uploads[note.thread] =
                copy != nullptr && note.flaw == HoldCause::PageableCopy && isUpload(copy->kind) ? note.call
                                                                                                : nullptr;
        } else if (note.kind == LinkKind::Host && note.call != uploads[note.thread]) {
            const bool follows = std::exchange(uploads[note.thread], nullptr) != nullptr &&
                                 note.span.length() < machine::kLateAfterSleep;
            syncs[note.thread] =
                follows && editing.scope.trace.kindOf(*note.call) == CallKind::Sync ? note.call : nullptr;
        } else if (note.kind == LinkKind::Wait && note.call == syncs[note.thread]) {
            editing.times.delays[link] = kUnlinked;
        }
    });
}

void mendLinks(const Editing& editing, HoldCause flaw) {
    editing.forEachLink([&](LinkId link, const LinkNote& note) {
        if (note.flaw != flaw) {
            return;
        }
        if (note.kind == LinkKind::Call || note.kind == LinkKind::Launch ||
            (note.kind == LinkKind::Wait && note.isOnPurpose)) {
            editing.limit(link, machine::kPlainCall);
        } else {
            editing.times.delays[link] = kUnlinked;
        }
    });
}

}  // namespace

void Editing::remove(TaskId task) const {
    const Graph& graph = model.graph;
    times.durations[task] = 0;
    for (LinkId link = graph.tasks[task].firstLink; link < graph.endOfLinksTo(task); ++link) {
        limit(link, 0);
        const LinkNote& launch = model.notes[link];
        if (launch.kind != LinkKind::Launch || scope.trace.kindOf(*launch.call) == CallKind::GraphLaunch) {
            continue;
        }
        // The links of its call come just before. A short step to it is a framework's work for this launch.
        const TaskId from = graph.links[link].from;
        for (LinkId own = graph.tasks[std::max(from, program.tasks.first + 1) - 1].firstLink;
             own < graph.endOfLinksTo(std::min(from + 1, task - 1)); ++own) {
            const LinkNote& note = model.notes[own];
            if (note.call == launch.call && note.kind == LinkKind::Call) {
                limit(own, 0);
            } else if (note.call == launch.call && note.kind == LinkKind::Host &&
                       note.span.length() < machine::kLongestLaunchGap) {
                limit(own, lean == Lean::Slow ? times.delays[own] / 2 : 0);
            }
        }
    }
}

Times timesWith(const Scope& scope, const Model& model, std::span<const Edit> edits, Lean lean,
                const Program* only) {
    Times times = only == nullptr
                      ? model.times
                      : Times{model.times.durations.part(only->tasks.first, only->tasks.end),
                              model.times.delays.part(only->firstLink, only->endOfLinks), model.times.slices};
    const std::span programs = only == nullptr ? std::span(model.programs) : std::span(only, 1);
    for (const Edit& edit : edits) {
        for (const Program& program : programs) {
            edit({scope, model, program, times, lean, &program == programs.data()});
        }
    }
    return times;
}

Edit onlyFor(ProcessId process, Edit edit) {
    return [process, edit = std::move(edit)](const Editing& editing) {
        if (editing.program.process == process) {
            edit(editing);
        }
    };
}

Edit scaleKernels(std::vector<double> factors) {
    return [factors = std::move(factors)](const Editing& editing) {
        editing.forEachWork([&](TaskId task, const GpuProcess& owner, WorkId work) {
            const double factor = work < owner.kernels().size() ? factors[owner.kernels()[work].launch] : 1;
            editing.times.durations[task] = scaled(editing.times.durations[task], factor);
            if (factor == 0) {
                editing.remove(task);
            }
        });
    };
}

Edit cutOnGpu(SpanSet spans) {
    return [spans = std::move(spans)](const Editing& editing) {
        const Model& model = editing.model;
        editing.forEachWork([&](TaskId task, const GpuProcess& /*owner*/, WorkId /*work*/) {
            const Span span = model.recorded.spans[task];
            const Nanos cut =
                scaled(model.times.durations[task], fractionOf(spans.coverage(span), span.length()));
            editing.times.durations[task] = std::max<Nanos>(0, editing.times.durations[task] - cut);
        });
        editing.forEachLink([&](LinkId link, const LinkNote& note) {
            if (model.works[model.graph.links[link].to] != kNone && note.kind != LinkKind::Fixed) {
                editing.shorten(link,
                                spans.coverage({note.span.end - model.times.delays[link], note.span.end}));
            }
        });
    };
}

Edit speedUpKernels(SpanSet spans, std::vector<double> shares) {
    return [spans = std::move(spans), shares = std::move(shares)](const Editing& editing) {
        editing.forEachWork([&](TaskId task, const GpuProcess& owner, WorkId work) {
            if (work < owner.kernels().size() && spans.contains(owner.kernels()[work].start)) {
                editing.times.durations[task] =
                    scaled(editing.times.durations[task], 1 - shares[owner.kernels()[work].launch]);
            }
        });
    };
}

Edit pinCopies() {
    return [](const Editing& editing) {
        constexpr double kToStart = 2000;
        std::map<GpuProcessId, PinnedSpeed> speeds;
        editing.forEachWork([&](TaskId task, const GpuProcess& owner, WorkId work) {
            const Transfer* const copy = frames::transferOf(owner, work);
            if (copy == nullptr || !isPageable(*copy)) {
                return;
            }
            const auto [known, isNew] = speeds.try_emplace(editing.model.ownerOf(task));
            const PinnedSpeed& pinned = known->second =
                isNew ? pinnedSpeedOf(editing.scope.trace, known->first) : known->second;
            const double speed = byLean(editing.lean, pinned.usual, pinned.most, pinned.least);
            const double time = speed > 0 ? kToStart + static_cast<double>(copy->bytes) / speed : 0;
            editing.times.durations[task] = std::min(editing.times.durations[task], static_cast<Nanos>(time));
        });
        if (editing.lean != Lean::Slow) {
            dropSyncsAfterUploads(editing);
        }
        mendLinks(editing, HoldCause::PageableCopy);
    };
}

Edit mend(HoldCause flaw) {
    return flaw == HoldCause::PageableCopy
               ? pinCopies()
               : Edit([flaw](const Editing& editing) { mendLinks(editing, flaw); });
}

}  // namespace slicescope::what_if
