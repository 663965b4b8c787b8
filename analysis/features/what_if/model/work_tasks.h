#pragma once

#include "analysis/features/stalls/call_roles.h"
#include "analysis/features/stalls/streams/dependencies.h"
#include "analysis/features/what_if/model/model_draft.h"

namespace slicescope::what_if {

/// Turns one process's work on one GPU into tasks, in the order of its issue.
class WorkTasks {
public:
    WorkTasks(const Analysis& analysis, ModelDraft& draft, std::uint32_t user);
    WorkTasks(const WorkTasks&) = delete;
    WorkTasks& operator=(const WorkTasks&) = delete;

    /// Unset once all is added.
    std::optional<frames::Work> next() const;
    /// Takes the link from its call, or failing that from the program's start.
    TaskId addNext(const ModelDraft::Need& launch);
    /// Every outermost call must pass here, after awaitedBy().
    void follow(const Call& call) { dependencies_.add(call); }
    /// Shares out the time for which work ran side by side, and takes out the turns of others.
    void measureDurations();

    stalls::CallRole roleOf(const Call& call) const { return roles_.of(call); }
    /// The work that a sync waited for.
    std::vector<TaskId> awaitedBy(const Call& call) const;
    /// Of the latest work, that which ended last within the span; kNone if none did.
    TaskId lastToEndIn(Span span) const;
    TaskId latest() const { return order_.empty() ? kNone : order_.back(); }
    /// The work whose end a launch had to await, or would have to if the host ran further ahead. kNone for
    /// none.
    struct Room {
        TaskId after = kNone;
        bool wasAwaited = false;
    };
    Room roomFor(const Call& launch) const;
    /// Whether a rival's stay ended within that time.
    bool wasOusted(Span span) const;

private:
    /// Whether it shares the GPU, and did not hold it throughout.
    bool wasAway(Span span) const;
    TaskId taskOf(WorkId work) const;
    std::size_t slotOf(WorkId work) const;
    Task describe(WorkId id, const frames::Work& work, HoldCause held) const;
    void needEarlier(const frames::Work& work, std::span<const stalls::Dependency> earlier, Span& span);
    void joinBranches(const frames::Work& work, Span span);
    void inferBlocker(const frames::Work& work, Span span);
    void measureDurationsOn(Engine engine, const SpanSet& duplex);

    ModelDraft& draft_;
    const std::uint32_t user_;
    const GpuProcessId id_;
    const Trace& trace_;
    const Sharing& sharing_;
    const Gpu& gpu_;
    const bool isShared_;
    const frames::WorkList list_;
    const std::span<const Hold> holds_;
    const stalls::CallRoles roles_;
    stalls::Dependencies dependencies_;
    const std::span<const Kernel> kernels_;
    const std::span<const Transfer> transfers_;
    /// For those kernels, and then for those transfers.
    std::vector<TaskId> tasks_;
    std::vector<TaskId> order_;
    /// The nodes of the latest graph that no other is known to follow.
    std::vector<TaskId> branches_;
    const Call* graphLaunch_ = nullptr;
    std::vector<ModelDraft::Need> needs_;
};

}  // namespace slicescope::what_if
