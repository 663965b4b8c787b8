#include "collector/agent/memory/allocation_journal.h"

namespace slicescope::agent {

void AllocationJournal::onCall(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    const bool isHeard = callback.role == MemoryRole::Allocation || callback.role == MemoryRole::Hint ||
                         callback.role == MemoryRole::Release;
    if (!isHeard || !takesEffect(callback, call)) {
        return;
    }
    for (const MemoryCall& change : readMemoryCall(callback.id, call.functionParams)) {
        std::string site = callback.role == MemoryRole::Allocation ? sites_.here() : "";
        wire::Memory place;
        if (change.kind == MemoryEvent::Kind::Attach) {
            noteStream(cupti_, call.context, streamMeant(change.stream, callback), place);
        }
        const std::lock_guard lock(mutex_);
        if (callback.role == MemoryRole::Allocation) {
            entries_[change.address] = {change, std::move(site)};
        } else if (callback.role == MemoryRole::Release) {
            entries_.erase(change.address);
        } else if (const auto entry = entries_.find(change.address);
                   entry != entries_.end() && change.kind == MemoryEvent::Kind::Attach) {
            entry->second.attachment = change;
            entry->second.attachCall = place;
        }
    }
}

void AllocationJournal::replayInto(AllocationTracker& tracker, const wire::Memory& now) {
    std::unique_lock lock(mutex_);
    // The tracker asks the driver, which must not wait on a thread that waits for us.
    const std::map<std::uint64_t, Entry> entries = entries_;
    lock.unlock();
    for (const auto& [address, entry] : entries) {
        tracker.allocate(entry.allocation, now, entry.site);
        if (entry.attachment) {
            tracker.hint(*entry.attachment, entry.attachCall);
        }
    }
    tracker.releaseVanished(now);
}

}  // namespace slicescope::agent
