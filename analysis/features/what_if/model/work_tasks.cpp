#include "analysis/features/what_if/model/work_tasks.h"

#include "analysis/features/kernels/footprint.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/stall_report.h"
#include "analysis/features/stalls/streams/holds.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope::what_if {
namespace {

/// How far back the work is searched that timing alone ties to something.
constexpr std::size_t kMostRecent = 64;

}  // namespace

WorkTasks::WorkTasks(const Analysis& analysis, ModelDraft& draft, std::uint32_t user)
    : draft_(draft),
      user_(user),
      id_(draft.model().gpuProcesses[user]),
      trace_(analysis.trace),
      sharing_(sharingOf(analysis)),
      gpu_(trace_.catalog().gpus()[trace_.gpuOf(id_)]),
      isShared_(draft.model().times.slices[draft.model().graph.users[user].tenant] != kOwnGpu),
      list_(trace_, id_, draft.model().window),
      holds_(stallsOf(analysis)[id_].holds),
      roles_(trace_, list_.gpuProcess()),
      dependencies_(list_),
      kernels_(startingIn(list_.gpuProcess().kernels(), draft.model().window)),
      transfers_(startingIn(list_.gpuProcess().transfers(), draft.model().window)),
      tasks_(kernels_.size() + transfers_.size() + 1, kNone) {}

std::optional<frames::Work> WorkTasks::next() const {
    return order_.size() < list_.inOrder().size() ? std::optional(list_[list_.inOrder()[order_.size()]])
                                                  : std::nullopt;
}

/// The last slot stays empty, for work outside the window.
std::size_t WorkTasks::slotOf(WorkId work) const {
    const GpuProcess& gpuProcess = list_.gpuProcess();
    if (const Transfer* transfer = frames::transferOf(gpuProcess, work)) {
        const auto index = static_cast<std::size_t>(transfer - transfers_.data());
        return index < transfers_.size() ? kernels_.size() + index : tasks_.size() - 1;
    }
    const auto index = static_cast<std::size_t>(&gpuProcess.kernels()[work] - kernels_.data());
    return index < kernels_.size() ? index : tasks_.size() - 1;
}

TaskId WorkTasks::taskOf(WorkId work) const { return work != kNone ? tasks_[slotOf(work)] : TaskId{kNone}; }

bool WorkTasks::wasAway(Span span) const {
    return isShared_ && sharing_.of(id_).held.coverage(span) < span.length();
}

bool WorkTasks::wasOusted(Span span) const {
    return isShared_ && std::ranges::any_of(touching(std::span(sharing_.gpus[trace_.gpuOf(id_)].stays), span),
                                            [&](const Stay& stay) {
                                                return stay.gpuProcess != sharing_.of(id_).group &&
                                                       stay.end <= span.end;
                                            });
}

TaskId WorkTasks::lastToEndIn(Span span) const {
    TaskId last = kNone;
    for (const TaskId task : std::span(order_).last(std::min(order_.size(), kMostRecent))) {
        if (const Nanos end = draft_.spanOf(task).end; end >= span.start && end <= span.end) {
            last = task;
            span.start = end;
        }
    }
    return last;
}

std::vector<TaskId> WorkTasks::awaitedBy(const Call& call) const {
    std::vector<TaskId> awaited;
    for (const WorkId work : dependencies_.awaitedBy(call)) {
        awaited.push_back(taskOf(work));
    }
    // A graph's branches may have streams of their own, of which no record tells.
    if (!awaited.empty() && graphLaunch_ != nullptr && graphLaunch_->thread == call.thread) {
        std::ranges::copy_if(branches_, std::back_inserter(awaited),
                             [&](TaskId task) { return draft_.spanOf(task).end <= call.end; });
    }
    return awaited;
}

WorkTasks::Room WorkTasks::roomFor(const Call& launch) const {
    // The driver's queue has 1,024 entries, of which a launch may take several.
    constexpr std::size_t kQueueEntries = 1024;
    constexpr std::size_t kDeepQueue = 128;
    constexpr std::size_t kEveryFew = 8;
    const Nanos took = launch.end - launch.start;
    const auto isUnfinished = [&](std::size_t back) {
        return order_.size() >= back && draft_.spanOf(order_[order_.size() - back]).end > launch.end;
    };
    if ((took > 3 * machine::kPlainCall && isUnfinished(kDeepQueue)) ||
        (took > machine::kLongestLaunchGap && isUnfinished(1) &&
         trace_.kindOf(launch) != CallKind::GraphLaunch)) {
        const auto begun = startingBefore(kernels_, launch.end);
        for (std::size_t index = begun.size();
             index-- > begun.size() - std::min(begun.size(), kMostRecent);) {
            if (begun[index].end <= launch.end && tasks_[index] != kNone) {
                return {tasks_[index], true};
            }
        }
    }
    const bool isBounded =
        order_.size() >= kQueueEntries && order_.size() % kEveryFew == 0 && !isUnfinished(kQueueEntries);
    return {isBounded ? order_[order_.size() - kQueueEntries] : TaskId{kNone}};
}

Task WorkTasks::describe(WorkId id, const frames::Work& work, HoldCause held) const {
    // Up to this size, a copy goes through the channel of the process's kernels, and so waits for its turn.
    constexpr std::int64_t kInlineBytes = 64 << 10;
    if (work.isKernel) {
        const Footprint footprint = footprintOf(trace_.launchOf(list_.gpuProcess().kernels()[id]), gpu_);
        return {.user = user_,
                .share = static_cast<float>(footprint.known ? std::min(1.0, footprint.waves) : 1)};
    }
    const Transfer& copy = *frames::transferOf(list_.gpuProcess(), id);
    const Engine engine = engineOf(gpu_, copy.kind);
    const bool takesTurns =
        isShared_ && copy.bytes <= kInlineBytes && held != HoldCause::CopyEngine && !wasAway(work.span);
    return engine == Engine::Any || takesTurns ? Task{.user = user_}
                                               : Task{.user = user_, .share = 1, .engine = engine};
}

void WorkTasks::needEarlier(const frames::Work& work, std::span<const stalls::Dependency> earlier,
                            Span& span) {
    for (const stalls::Dependency& one : earlier) {
        const TaskId from = taskOf(one.work);
        const bool isNext = one.cause == HoldCause::OwnStream && work.isKernel &&
                            one.work < list_.gpuProcess().kernels().size();
        const HoldCause flaw = one.cause == HoldCause::DefaultStream ? one.cause : HoldCause::None;
        // A kernel may begin before the one ahead of it has ended, and wait for it on the GPU. Only a branch
        // of a graph ends sooner too.
        const bool isBeside = draft_.spanOf(from).end > span.end;
        span.start = isBeside ? span.start : std::max(span.start, draft_.spanOf(from).end);
        needs_.push_back({from, {.kind = isNext ? LinkKind::Next : LinkKind::Cross, .flaw = flaw}, isBeside});
        if (!isBeside) {
            std::erase(branches_, from);
        }
    }
}

/// The trace lacks a graph's edges, so a node is taken to need each branch that has ended.
void WorkTasks::joinBranches(const frames::Work& work, Span span) {
    if (graphLaunch_ != nullptr && graphLaunch_->thread == work.thread()) {
        std::erase_if(branches_, [&](TaskId branch) {
            const bool hasEnded = draft_.spanOf(branch).end <= span.start;
            if (hasEnded) {
                needs_.push_back({branch, {.kind = LinkKind::Cross}});
            }
            return hasEnded;
        });
    }
    if (work.call != graphLaunch_) {
        branches_.clear();
        const bool isGraph = work.call != nullptr && trace_.kindOf(*work.call) == CallKind::GraphLaunch;
        graphLaunch_ = isGraph ? work.call : nullptr;
    }
}

/// Work that waited for no known reason, and started as other work ended, is taken to have waited for that.
void WorkTasks::inferBlocker(const frames::Work& work, Span span) {
    const Nanos ready = draft_.metAt(*draft_.latestOf(needs_));
    if (work.call == nullptr) {
        const TaskId last = lastToEndIn({ready, span.start});
        if (last != kNone && span.start - draft_.spanOf(last).end > machine::kStartLatency) {
            needs_.push_back({last, {.kind = LinkKind::Idle}});
            // Only this link is to have that time.
            std::erase_if(needs_, [&](const auto& need) {
                return need.from == last && need.note.kind != LinkKind::Idle;
            });
            return;
        }
    }
    if (span.start - ready > (graphLaunch_ != nullptr ? machine::kPlainCall : machine::kStartLatency)) {
        if (const TaskId last =
                lastToEndIn({std::max(ready + 1, span.start - machine::kStartLatency), span.start});
            last != kNone) {
            needs_.push_back({last, {.kind = LinkKind::Cross}});
        }
    }
}

TaskId WorkTasks::addNext(const ModelDraft::Need& launch) {
    const WorkId id = list_.inOrder()[order_.size()];
    const frames::Work work = list_[id];
    Span span = work.span;
    needs_.assign({launch});
    needEarlier(work, dependencies_.add(id, work).earlier, span);
    joinBranches(work, span);

    const Hold* const hold = listedHoldOf(holds_, id);
    const HoldCause held = hold != nullptr ? hold->cause : HoldCause::None;
    const TaskId blocker = hold != nullptr ? taskOf(hold->blocker) : TaskId{kNone};
    Task task = describe(id, work, held);
    const bool isStaged = launch.note.flaw == HoldCause::PageableCopy;
    const bool awaitedEngine = held == HoldCause::CopyEngine || held == HoldCause::FullSms;
    const bool isQueued = held == HoldCause::Queue && blocker != kNone;
    if (isQueued) {
        needs_.push_back({blocker, {.kind = LinkKind::Cross, .flaw = held}, true});
    } else if (!awaitedEngine && !isStaged) {
        inferBlocker(work, span);
    }
    const ModelDraft::Need& latest = *draft_.latestOf(needs_);
    const Nanos ready = draft_.metAt(latest);
    const bool awaitedTurn =
        task.engine == Engine::Compute && work.call != nullptr && wasAway({ready, span.start});
    if (isShared_ && !awaitedTurn && !awaitedEngine && task.engine == Engine::Compute &&
        &latest != &needs_.front() && span.start - ready > kLinger &&
        span.start - ready <= machine::kSlowStart) {
        // The process kept the GPU while that was on its way.
        span.start = ready + machine::kBetweenQueuedKernels;
    }
    const bool isExplained = awaitedTurn || (!isStaged && (awaitedEngine || isQueued));
    // measureDurations() takes this back from work that had its engine to itself.
    task.joinsIn = !awaitedEngine && !isQueued;
    const TaskId added = tasks_[slotOf(id)] = draft_.add(task, span, id, needs_, isExplained);
    draft_.model().recorded.after[added] = awaitedEngine || isQueued ? blocker : TaskId{kNone};
    order_.push_back(added);
    if (graphLaunch_ != nullptr && branches_.size() < kMostRecent) {
        branches_.push_back(added);
    }
    return added;
}

void WorkTasks::measureDurationsOn(Engine engine, const SpanSet& duplex) {
    Model& model = draft_.model();
    const SpanSet& held = sharing_.of(id_).held;
    const bool takesTurns = engine == Engine::Compute && isShared_;
    // The part of a switch that lies within the stays.
    const Nanos saving = model.graph.tenants[model.graph.users[user_].tenant].deadTime / 2;
    const double lostInDuplex =
        engine == Engine::Compute ? 0 : 1 - 1 / model.graph.users[user_].duplexSlowdown;
    std::vector<std::tuple<Nanos, bool, TaskId>> edges;
    for (const TaskId task : order_) {
        if (const Span span = draft_.spanOf(task);
            model.graph.tasks[task].engine == engine && !span.empty()) {
            edges.emplace_back(span.start, true, task);
            edges.emplace_back(span.end, false, task);
        }
    }
    std::ranges::sort(edges);
    double used = 0;
    double progress = 0;
    Nanos since = edges.empty() ? 0 : std::get<0>(edges.front());
    for (const auto& [time, isStart, id] : edges) {
        const Span passed{std::exchange(since, time), time};
        progress += (static_cast<double>(takesTurns ? held.coverage(passed) : passed.length()) -
                     (lostInDuplex > 0 ? lostInDuplex * static_cast<double>(duplex.coverage(passed)) : 0)) /
                    std::max(1.0, used);
        Task& task = model.graph.tasks[id];
        Nanos& duration = model.times.durations[id];
        if (isStart) {
            task.joinsIn = task.joinsIn && used > 1e-6;
            duration = -std::llround(progress);
        } else {
            duration += std::llround(progress);
        }
        used += isStart ? task.share : -task.share;
        if (const Span span = draft_.spanOf(id); !isStart && takesTurns) {
            const Nanos switches = std::max<Nanos>(0, std::ssize(touching(held.spans(), span)) - 1);
            const Nanos saved = std::min(switches * saving, duration - duration / 8);
            duration -= saved;
            model.recorded.away[id] = span.length() - held.coverage(span) + saved;
        }
    }
}

void WorkTasks::measureDurations() {
    std::array<std::vector<Span>, 3> busy;
    for (const TaskId task : order_) {
        if (const Engine engine = draft_.model().graph.tasks[task].engine; engine != Engine::Compute) {
            busy.at(static_cast<std::size_t>(engine)).push_back(draft_.spanOf(task));
        }
    }
    for (const auto& [engine, other] :
         {std::pair{Engine::Upload, 1}, {Engine::Download, 0}, {Engine::Compute, 2}}) {
        measureDurationsOn(engine, SpanSet::of(busy.at(other)));
    }
}

}  // namespace slicescope::what_if
