#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "collector/events/events.h"

namespace slicescope {

/// Replays what one process did to the memory of one GPU.
class DeviceLedger {
public:
    using ByType = std::array<std::int64_t, kNames<DeviceMemory::Type>.size()>;

    /// Takes the bytes that are live at first, in allocations of which nothing else is known.
    explicit DeviceLedger(const ByType& unnamed = {}) : unnamed_(unnamed) {}

    void follow(const DeviceMemory& event) {
        using enum DeviceMemory::Kind;
        const auto type = static_cast<std::size_t>(event.type);
        if (event.kind == PoolSize) {
            reserved_ += event.bytes - std::exchange(pools_[event.address], event.bytes);
        } else if (event.kind == EarlierAllocation && event.address == 0) {
            unnamed_[type] = std::max<std::int64_t>(0, event.bytes - named_[type]);
        } else if (event.kind == Release && !remove(event)) {
            shortfall_[type] += std::max<std::int64_t>(0, event.bytes - unnamed_[type]);
            unnamed_[type] -= std::min(event.bytes, unnamed_[type]);
        } else if (event.kind == Allocation || event.kind == EarlierAllocation) {
            add(event);
        }
    }

    /// The bytes in live allocations.
    std::int64_t used() const {
        std::int64_t bytes = 0;
        for (std::size_t type = 0; type < named_.size(); ++type) {
            bytes += named_[type] + unnamed_[type];
        }
        return bytes;
    }
    /// What pools hold beyond that.
    std::int64_t spare() const {
        constexpr auto kPooled = static_cast<std::size_t>(DeviceMemory::Type::Pooled);
        return std::max<std::int64_t>(0, reserved_ - named_[kPooled] - unnamed_[kPooled]);
    }
    const ByType& unnamed() const { return unnamed_; }
    /// What was released though it was not known to be live, and so must have been live at first.
    const ByType& shortfall() const { return shortfall_; }

    /// Passes the event that made each live allocation.
    template <class Visit>
    void forEachLive(Visit visit) const {
        for (const auto& [key, birth] : live_) {
            visit(birth);
        }
    }

    /// Events that bring a new ledger to this state. `whose` has their time, process and GPU.
    void restate(const DeviceMemory& whose, std::vector<DeviceMemory>& events) const {
        using enum DeviceMemory::Kind;
        const auto state = [&](DeviceMemory::Kind kind, DeviceMemory::Type type, std::uint64_t address,
                               std::int64_t bytes) {
            if (bytes > 0) {
                events.push_back({.time = whose.time,
                                  .address = address,
                                  .bytes = bytes,
                                  .process = whose.process,
                                  .gpu = whose.gpu,
                                  .kind = kind,
                                  .type = type});
            }
        };
        ByType withoutAddress = unnamed_;
        forEachLive([&](const DeviceMemory& birth) {
            withoutAddress[static_cast<std::size_t>(birth.type)] += birth.address == 0 ? birth.bytes : 0;
        });
        for (std::size_t type = 0; type < withoutAddress.size(); ++type) {
            state(EarlierAllocation, static_cast<DeviceMemory::Type>(type), 0, withoutAddress[type]);
        }
        forEachLive([&](const DeviceMemory& birth) {
            if (birth.address != 0) {
                state(EarlierAllocation, birth.type, birth.address, std::max<std::int64_t>(birth.bytes, 1));
                events.back().site = birth.site;
                events.back().library = birth.library;
            }
        });
        for (const auto& [address, bytes] : pools_) {
            state(PoolSize, DeviceMemory::Type::Pooled, address, bytes);
        }
    }

private:
    /// Without addresses, as in old traces of PyTorch, a release ends the latest allocation of its size.
    using Key = std::pair<std::uint64_t, std::int64_t>;
    static Key keyOf(const DeviceMemory& event) {
        return {event.address, event.address == 0 ? event.bytes : 0};
    }

    void add(const DeviceMemory& event) {
        const auto known = event.address != 0 ? live_.find(keyOf(event)) : live_.end();
        if (known != live_.end()) {
            // A second recording of a process announces again what the first one saw.
            if (event.kind == DeviceMemory::Kind::EarlierAllocation && known->second.bytes == event.bytes) {
                return;
            }
            remove(event);
        }
        live_.emplace(keyOf(event), event);
        named_[static_cast<std::size_t>(event.type)] += event.bytes;
    }

    bool remove(const DeviceMemory& event) {
        auto found = live_.upper_bound(keyOf(event));
        if (found == live_.begin() || (--found)->first != keyOf(event)) {
            return false;
        }
        named_[static_cast<std::size_t>(found->second.type)] -= found->second.bytes;
        live_.erase(found);
        return true;
    }

    std::multimap<Key, DeviceMemory> live_;
    std::map<std::uint64_t, std::int64_t> pools_;
    ByType named_{};
    ByType unnamed_;
    ByType shortfall_{};
    std::int64_t reserved_ = 0;
};

/// What must be remembered of the events that a cut leaves out, so that use does not start from nothing.
class DeviceMemoryState {
public:
    void follow(const DeviceMemory& event) { ledgers_[{event.process, event.gpu}].follow(event); }

    std::vector<DeviceMemory> asOf(Nanos time) const {
        std::vector<DeviceMemory> events;
        for (const auto& [owner, ledger] : ledgers_) {
            ledger.restate({.time = time, .process = owner.first, .gpu = owner.second}, events);
        }
        return events;
    }

private:
    std::map<std::pair<ProcessId, GpuId>, DeviceLedger> ledgers_;
};

}  // namespace slicescope
