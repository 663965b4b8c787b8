#pragma once

#include <atomic>
#include <vector>

#include "collector/agent/stacks/call_places.h"

namespace slicescope::agent {

/// Keeps the place of each call from CUPTI's callback until its record comes.
class NotedPlaces {
public:
    explicit NotedPlaces(Connection& connection) : places_(connection) {}

    void lookForPython() { places_.lookForPython(); }
    /// Not inlined, since a stack must begin within the agent.
    [[gnu::noinline]] void note(std::uint32_t correlation) {
        notes_[correlation % kNotes].store(
            std::uint64_t{correlation} << 32U | places_.here(__builtin_frame_address(0)),
            std::memory_order_relaxed);
    }
    /// 0 if none was noted, or it has been overwritten.
    std::uint32_t placeOf(std::uint32_t correlation) const {
        const std::uint64_t note = notes_[correlation % kNotes].load(std::memory_order_relaxed);
        return note >> 32U == correlation ? static_cast<std::uint32_t>(note) : 0;
    }

private:
    /// Every call of CUDA's uses up an id. At a million a second, these last for several flushes.
    static constexpr std::size_t kNotes = std::size_t{1} << 19U;

    CallPlaces places_;
    std::vector<std::atomic<std::uint64_t>> notes_ = std::vector<std::atomic<std::uint64_t>>(kNotes);
};

}  // namespace slicescope::agent
