#pragma once

#include <deque>
#include <set>
#include <utility>

#include "collector/events/event_sink.h"
#include "collector/sources/stacks/raw_stack.h"

namespace slicescope {

/// Gives one process's calls the stacks of their places. A call is held back until its place has been named,
/// which may take the reading of a large file.
class CallStacks final : public IdHolder {
public:
    explicit CallStacks(EventSink& sink) : IdHolder(sink), sink_(sink) {}

    /// Places count up from 1.
    std::size_t places() const { return places_; }
    void addPlace(RawStack stack, pid_t thread);
    /// Takes a place that has been added, or 0.
    void add(const Call& call, std::uint32_t place, pid_t thread);

    /// The places that were added before that time, in order.
    std::vector<RawStack> takeUnnamed(Nanos before);
    /// For the next places in that order.
    void setStacks(const std::vector<StackId>& stacks);
    /// The threads that have been seen to call CUDA since it was last asked.
    std::vector<pid_t> takeCallers() { return std::exchange(newCallers_, {}); }
    void renumber(CatalogCopier& copier) override;

private:
    struct Place {
        StackId stack = 0;
        /// The function that was last called from here, without the stack and with it.
        FunctionId plain = kNone;
        FunctionId placed = kNone;
    };

    void noteCaller(pid_t thread);

    EventSink& sink_;
    std::size_t places_ = 0;
    std::deque<std::pair<Nanos, RawStack>> unnamed_;
    std::vector<Place> named_{Place{}};
    std::vector<std::pair<Call, std::uint32_t>> held_;
    pid_t lastCaller_ = 0;
    std::set<pid_t> callers_;
    std::vector<pid_t> newCallers_;
};

}  // namespace slicescope
