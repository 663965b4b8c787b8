#pragma once

#include <map>

#include "analysis/features/what_if/model/model_draft.h"

namespace slicescope::what_if {

/// Follows a program's loops as its tasks are added, and notes where each frame begins and ends.
class Laps {
public:
    Laps(const Analysis& analysis, ModelDraft& draft, Nanos origin);

    /// An instant that a thread has to pass.
    struct Mark {
        Nanos time = 0;
        std::uint32_t loop = 0;
        std::uint32_t lap = 0;
        bool begins = false;
        /// An index into Graph::ticks, or kNone.
        std::uint32_t tick = kNone;
    };
    /// Takes away the thread's next mark, if that is no later than the time.
    std::optional<Mark> nextMark(ThreadId thread, Nanos time);
    void begin(const Mark& mark, TaskId task);
    void addWork(TaskId task, const frames::Work& work);
    /// Whether each runs a loop of its own.
    bool areIndependent(ThreadId one, ThreadId other) const;
    /// Cuts a run with no frames into pieces instead.
    void finish();

private:
    void addLoop(const Trace& trace, const FrameSeries& series, Nanos origin);
    void addEnd(Lap& lap, TaskId task, StreamId stream);

    ModelDraft& draft_;
    std::vector<Loop>& loops_;
    const Span steady_;
    /// The latest first.
    std::map<ThreadId, std::vector<Mark>> marks_;
    std::map<ThreadId, std::uint32_t> leaders_;
    /// Of each task that ends a lap.
    std::unordered_map<TaskId, StreamId> streams_;
    std::vector<std::pair<TaskId, StreamId>> steadyWork_;
};

}  // namespace slicescope::what_if
