#include "collector/agent/memory/allocation_tracker.h"

namespace slicescope::agent {
namespace {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;

wire::Memory eventOf(wire::Memory call, Kind kind, const SharedRange& range,
                     Detail detail = Detail::Unknown) {
    call.kind = kind;
    call.detail = detail;
    call.address = range.address;
    call.amount = static_cast<std::int64_t>(range.bytes);
    return call;
}

void moveTo(wire::Memory& event, Nanos time) {
    event.start = time;
    event.end = time;
    event.correlation = 0;
}

}  // namespace

void AllocationTracker::setRecording(bool isRecording, const wire::Memory& call) {
    if (std::exchange(isRecording_, isRecording) || !isRecording) {
        return;
    }
    for (auto& [address, allocation] : allocations_) {
        if (!allocation.isAnnounced) {
            allocation.birth.kind = Kind::EarlierAllocation;
            moveTo(allocation.birth, call.start);
            if (allocation.attachment) {
                moveTo(*allocation.attachment, call.start);
            }
            announce(allocation);
        }
    }
}

void AllocationTracker::allocate(const MemoryCall& allocation, const wire::Memory& call, std::string site) {
    if (allocation.address == 0 || allocation.bytes == 0) {
        return;
    }
    SharedRange range{allocation.address, allocation.bytes, allocation.address,
                      allocation.detail == Detail::Managed};
    if (const auto known = range.isManaged ? std::nullopt : finder_.rangeAt(range.address)) {
        range.deviceAddress += known->deviceAddress - known->address;
    }
    add({range, eventOf(call, Kind::Allocation, range, allocation.detail),
         range.isManaged ? std::optional(eventOf(call, Kind::Attach, range, allocation.attachment))
                         : std::nullopt,
         std::move(site), allocation.isOnlyPinned},
        call);
}

void AllocationTracker::release(std::uint64_t address, const wire::Memory& call) {
    if (const auto entry = allocations_.find(address); entry != allocations_.end()) {
        remove(entry, call);
    }
}

void AllocationTracker::hint(const MemoryCall& hint, const wire::Memory& call) {
    Allocation* const allocation = findOrRecover(hint.address, call);
    wire::Memory event = eventOf(call, hint.kind, {hint.address, hint.bytes}, hint.detail);
    if (hint.kind != Kind::Attach) {
        event.device = hint.device;
        if (isRecording_) {
            outbox_.send(event);
        }
    } else if (allocation != nullptr) {
        allocation->attachment = eventOf(call, Kind::Attach, allocation->range, hint.detail);
        // Also during a pause, as the state outlasts it.
        if (allocation->isAnnounced) {
            outbox_.send(*allocation->attachment);
        }
    }
}

void AllocationTracker::launch(const std::vector<std::uint64_t>* words, const wire::Memory& call) {
    if (words == nullptr) {
        if (hasAnyToMatch()) {
            outbox_.send(eventOf(call, Kind::OpaqueLaunch, {}));
        }
        return;
    }
    ++launches_;
    for (const std::uint64_t word : *words) {
        Allocation* const used = findOrRecover(word, call);
        if (used == nullptr || std::exchange(used->lastLaunch, launches_) == launches_) {
            continue;
        }
        onlyPinned_ -= std::exchange(used->isOnlyPinned, false) ? 1 : 0;
        announce(*used);
        outbox_.send(eventOf(call, Kind::Use, used->range));
    }
}

void AllocationTracker::findEarlierAllocations(const wire::Memory& call) {
    for (const SharedRange& range : finder_.findManaged()) {
        if (find(range.address) == nullptr) {
            addEarlier(range, call);
        }
    }
}

void AllocationTracker::releaseVanished(const wire::Memory& call) {
    auto entry = allocations_.begin();
    while (entry != allocations_.end()) {
        entry = finder_.rangeAt(entry->first) ? std::next(entry) : remove(entry, call);
    }
}

AllocationTracker::Allocation& AllocationTracker::add(Allocation allocation, const wire::Memory& call) {
    const SharedRange range = allocation.range;
    // Whatever lay there was freed unseen.
    auto entry = allocations_.upper_bound(range.address);
    if (entry != allocations_.begin()) {
        const SharedRange& before = std::prev(entry)->second.range;
        entry = before.address + before.bytes > range.address ? std::prev(entry) : entry;
    }
    while (entry != allocations_.end() && entry->first < range.address + range.bytes) {
        entry = remove(entry, call);
    }
    if (range.deviceAddress != range.address) {
        aliases_[range.deviceAddress] = range.address;
    }
    hasSeenManaged_ |= range.isManaged;
    onlyPinned_ += allocation.isOnlyPinned ? 1 : 0;
    Allocation& added = allocations_[range.address] = std::move(allocation);
    announce(added);
    return added;
}

AllocationTracker::Allocation& AllocationTracker::addEarlier(const SharedRange& range,
                                                             const wire::Memory& call) {
    const wire::Memory seen{.start = call.start, .end = call.start, .device = call.device};
    return add({range, eventOf(seen, Kind::EarlierAllocation, range,
                               range.isManaged ? Detail::Managed : Detail::Mapped)},
               call);
}

AllocationTracker::Allocations::iterator AllocationTracker::remove(Allocations::iterator entry,
                                                                   const wire::Memory& call) {
    const Allocation& allocation = entry->second;
    if (allocation.isAnnounced) {
        outbox_.send(eventOf(call, Kind::Release, allocation.range));
    }
    onlyPinned_ -= allocation.isOnlyPinned ? 1 : 0;
    aliases_.erase(allocation.range.deviceAddress);
    return allocations_.erase(entry);
}

void AllocationTracker::announce(Allocation& allocation) {
    if (isRecording_ && !allocation.isOnlyPinned && !std::exchange(allocation.isAnnounced, true)) {
        outbox_.send(allocation.birth, allocation.site);
        if (allocation.attachment) {
            outbox_.send(*allocation.attachment);
        }
    }
}

AllocationTracker::Allocation* AllocationTracker::find(std::uint64_t address) {
    if (const auto after = allocations_.upper_bound(address); after != allocations_.begin()) {
        if (Allocation& before = std::prev(after)->second;
            address - before.range.address < before.range.bytes) {
            return &before;
        }
    }
    if (const auto after = aliases_.upper_bound(address); after != aliases_.begin()) {
        const auto before = allocations_.find(std::prev(after)->second);
        if (before != allocations_.end() &&
            address - before->second.range.deviceAddress < before->second.range.bytes) {
            return &before->second;
        }
    }
    return nullptr;
}

AllocationTracker::Allocation* AllocationTracker::findOrRecover(std::uint64_t address,
                                                                const wire::Memory& call) {
    if (Allocation* const known = find(address)) {
        return known;
    }
    const std::optional<SharedRange> range = finder_.tryWord(address);
    if (!range) {
        return nullptr;
    }
    // The driver may count the padding after an allocation as part of it.
    Allocation* const known = find(range->address);
    return known != nullptr ? known : &addEarlier(*range, call);
}

}  // namespace slicescope::agent
