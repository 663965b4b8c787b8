#include "collector/agent/memory/allocation_journal.h"

namespace slicescope::agent {

void AllocationJournal::onCall(const MemoryCallback& callback, const CUpti_CallbackData& call) {
    const bool isHeard = callback.role == MemoryRole::Allocation || callback.role == MemoryRole::Hint ||
                         callback.role == MemoryRole::Release;
    if (!isHeard || !takesEffect(callback, call)) {
        return;
    }
    for (const MemoryCall& change : readMemoryCall(callback.id, call.functionParams)) {
        std::string site = callback.role == MemoryRole::Allocation ? sites_.here().function : "";
        const std::lock_guard lock(mutex_);
        if (callback.role == MemoryRole::Allocation) {
            entries_[change.address] = {change, std::move(site)};
        } else if (callback.role == MemoryRole::Release) {
            entries_.erase(change.address);
        } else if (const auto entry = entries_.find(change.address);
                   entry != entries_.end() && change.kind == MemoryEvent::Kind::Attach) {
            entry->second.attachment = change;
            entry->second.attachment->stream = streamMeant(change.stream, callback);
            entry->second.attachedIn = call.context;
        }
    }
}

void AllocationJournal::forgetStream(CUstream stream) {
    const std::lock_guard lock(mutex_);
    for (auto& [address, entry] : entries_) {
        if (entry.attachment && entry.attachment->stream == stream) {
            entry.attachment->detail = entry.attachment->detail == MemoryEvent::Detail::AttachStream
                                           ? entry.allocation.attachment
                                           : entry.attachment->detail;
            entry.attachedIn = nullptr;
        }
    }
}

void AllocationJournal::replayInto(AllocationTracker& tracker, CallSource& source, const wire::Memory& now) {
    std::unique_lock lock(mutex_);
    // The tracker asks the driver, which must not wait on a thread that waits for us.
    const std::map<std::uint64_t, Entry> entries = entries_;
    lock.unlock();
    for (const auto& [address, entry] : entries) {
        tracker.allocate(entry.allocation, now, entry.site);
        if (entry.attachment) {
            // Only the thread itself could name its own stream.
            const bool hasStream =
                entry.attachment->stream != CU_STREAM_PER_THREAD && tracker.isAlive(address);
            const auto place =
                hasStream ? source.placeOf(entry.attachedIn, entry.attachment->stream) : std::nullopt;
            tracker.hint(
                *entry.attachment,
                place ? wire::Memory{.context = place->context, .stream = place->stream} : wire::Memory());
        }
    }
    tracker.releaseVanished(now);
}

}  // namespace slicescope::agent
