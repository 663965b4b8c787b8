#include "analysis/features/what_if/model/model_draft.h"

#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

/// Where the trace has no example.
Nanos assumedDelayOf(LinkKind kind) {
    switch (kind) {
        case LinkKind::Call: return machine::kPlainCall;
        case LinkKind::Wait:
        case LinkKind::Room: return machine::kNoticeWhileSpinning;
        case LinkKind::Launch: return machine::kQuickestStart;
        case LinkKind::Next: return machine::kBetweenQueuedKernels;
        case LinkKind::Cross: return 2 * machine::kBetweenQueuedKernels;
        default: return 0;
    }
}

}  // namespace

ModelDraft::ModelDraft(Model& model, ProcessId process) : model_(model) {
    program_.process = process;
    program_.tasks.first = static_cast<TaskId>(model.graph.tasks.size());
    program_.firstLink = static_cast<LinkId>(model.graph.links.size());
}

Nanos ModelDraft::metAt(const Need& need) const {
    return need.isFromStart ? spanOf(need.from).start : spanOf(need.from).end;
}

const ModelDraft::Need* ModelDraft::latestOf(std::span<const Need> needs) const {
    const auto latest = std::ranges::max_element(
        needs, {}, [&](const Need& need) { return metAt(need) + assumedDelayOf(need.note.kind); });
    return latest != needs.end() ? &*latest : nullptr;
}

TaskId ModelDraft::add(Task task, Span recorded, WorkId work, std::span<const Need> needs, bool isExplained) {
    const auto id = static_cast<TaskId>(model_.graph.tasks.size());
    task.firstLink = static_cast<LinkId>(model_.graph.links.size());
    task.rank = recorded.start;
    model_.graph.tasks.push_back(task);
    model_.recorded.spans.append(recorded);
    model_.recorded.away.append(0);
    model_.recorded.after.append(kNone);
    model_.times.durations.append(recorded.length());
    model_.works.push_back(work);
    if (task.user != kNone) {
        program_.firstWork = std::min(program_.firstWork, id);
        const bool isLast = program_.lastWork == kNone || recorded.end >= spanOf(program_.lastWork).end;
        program_.lastWork = isLast ? id : program_.lastWork;
    }
    const Need* const decisive = isExplained ? nullptr : latestOf(needs);
    for (const Need& need : needs) {
        LinkNote& note = model_.notes.emplace_back(need.note);
        note.span = {metAt(need), std::max(metAt(need), recorded.start)};
        if (&need != decisive) {
            unseen_.push_back(static_cast<LinkId>(model_.graph.links.size()));
        } else if (note.flaw == HoldCause::None) {
            seen_.at(static_cast<std::size_t>(note.kind)).push_back(note.span.length());
        }
        model_.graph.links.push_back({need.from, id, need.isFromStart});
        model_.times.delays.append(note.span.length());
    }
    return id;
}

void ModelDraft::finish() {
    constexpr std::size_t kLeastExamples = 3;
    for (std::size_t index = 0; index < kLinkKinds; ++index) {
        const Nanos assumed = assumedDelayOf(static_cast<LinkKind>(index));
        // A thread that sleeps in one sync does so in all. Any other long delay has a cause of its own.
        if (static_cast<LinkKind>(index) != LinkKind::Wait) {
            std::erase_if(seen_.at(index), [](Nanos delay) { return delay > machine::kSlowStart; });
        }
        program_.usual.at(index) = assumed > 0 && seen_.at(index).size() >= kLeastExamples
                                       ? quantile(seen_.at(index), 0.5)
                                       : assumed;
    }
    for (const LinkId link : unseen_) {
        Nanos& delay = model_.times.delays[link];
        delay = std::min(delay, program_.usualDelayOf(model_.notes[link].kind));
    }
    program_.tasks.end = static_cast<TaskId>(model_.graph.tasks.size());
    program_.endOfLinks = static_cast<LinkId>(model_.graph.links.size());
    model_.programs.push_back(std::move(program_));
}

}  // namespace slicescope::what_if
