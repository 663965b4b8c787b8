#pragma once

#include <map>

#include "collector/agent/memory/allocation_tracker.h"
#include "collector/agent/memory/call_site.h"

namespace slicescope::agent {

/// Remembers the live allocations between recordings, with what no later question to the driver reveals:
/// where each was made, and how it is attached. Any thread may call it.
class AllocationJournal {
public:
    explicit AllocationJournal(const Cupti& cupti) : cupti_(cupti) {}

    /// For every API callback.
    void onCall(const MemoryCallback& callback, const CUpti_CallbackData& call);
    /// The tracker must not be recording yet.
    void replayInto(AllocationTracker& tracker, const wire::Memory& now);

private:
    struct Entry {
        MemoryCall allocation;
        std::string site;
        std::optional<MemoryCall> attachment;
        /// Holds the attachment's context and stream.
        wire::Memory attachCall;
    };

    const Cupti& cupti_;
    CallSites sites_{cupti_.library()};
    std::mutex mutex_;
    /// By address.
    std::map<std::uint64_t, Entry> entries_;
};

}  // namespace slicescope::agent
