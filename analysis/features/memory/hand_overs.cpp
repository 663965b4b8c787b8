#include <numeric>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/attachments.h"
#include "analysis/features/memory/managed_memory.h"

namespace slicescope {
namespace {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;
using Direction = HandOver::Direction;
using Evidence = HandOver::Evidence;

/// Takes a process's events, launches and syncs in order of time.
class Follower {
public:
    Follower(const Catalog& catalog, ProcessMemory& memory, bool faultsSampled)
        : catalog_(catalog),
          memory_(memory),
          attachments_(memory.allocations),
          visits_(memory.allocations.size(), kNone),
          knownOnCpu_(memory.allocations.size()),
          faultsSampled_(faultsSampled) {}

    void takeEvent(const MemoryEvent& event, AllocationId id) {
        if (event.kind == Kind::FaultCount) {
            takeFaultCount(event);
        }
        if (id == kNone || !memory_.allocations[id].isManaged()) {
            return;
        }
        switch (event.kind) {
            case Kind::Allocation: knownOnCpu_[id] = true; break;
            case Kind::EarlierAllocation:
                // CUDA's default, which also keeps the bytes an upper bound, until an Attach tells better.
                if (event.start == memory_.allocations[id].start) {
                    attachments_.attach(id, kNone);
                }
                break;
            case Kind::Attach: takeAttach(event, id); break;
            case Kind::SampledFault:
            case Kind::CpuFault: takeFaults(id, spanOf(event), 1, Evidence::Faults); break;
            default: break;
        }
    }

    void release(AllocationId id) {
        attachments_.detach(id);
        onGpu_.erase(id);
    }

    void takeLaunch(const LaunchUse& launch) {
        const Span span = launch.call != nullptr ? spanOf(*launch.call) : Span{launch.time, launch.time};
        memory_.calls.push_back(
            {.start = span.start,
             .end = span.end,
             .bytes = attachments_.bytesFor(launch.stream),
             .idleBytes = attachments_.globalBytes(),
             .function = launch.call != nullptr ? catalog_.namesakeOf(launch.call->function) : kNone});
        CoherencyCall& call = memory_.calls.back();
        for (const AllocationId id : launch.arguments) {
            Allocation& allocation = memory_.allocations[id];
            ++allocation.launches;
            if (allocation.isManaged()) {
                call.bytes += attachments_.reaches(launch.stream, id) ? 0 : allocation.bytes;
                giveToGpu(id, Evidence::Arguments);
            }
        }
        for (const AllocationId id : attachments_.launch(launch.stream, launch.opaque)) {
            giveToGpu(id, Evidence::AttachState);
        }
        const std::int64_t usedBytes = call.bytes - call.idleBytes;
        if (unplaced_ != kNone && (launch.opaque || usedBytes > 0)) {
            // Which allocation the CPU had is unknown, so it may be any that this launch uses.
            const std::int64_t bytes = (launch.opaque ? call.bytes : usedBytes) - call.handedBytes;
            handToGpu(kNone, bytes, launch.opaque ? Evidence::AttachState : Evidence::Arguments);
            call.idleBytes = launch.opaque ? 0 : call.idleBytes;
            unplaced_ = kNone;
        }
        idleSinceSync_ = std::min(idleSinceSync_.value_or(call.idleBytes), call.idleBytes);
        bytesSinceSync_ = std::max(bytesSinceSync_, call.bytes);
        lastSync_ = kNone;
    }

    /// `span` is the part of the call after the GPU's work.
    void takeSync(Span span, FunctionId function) {
        // A second sync in a row has nothing left to give back.
        if (lastSync_ == kNone) {
            lastSync_ = static_cast<std::uint32_t>(memory_.calls.size());
        }
        const auto index = static_cast<std::uint32_t>(memory_.calls.size());
        memory_.calls.push_back({.start = span.start,
                                 .end = span.end,
                                 .bytes = std::exchange(bytesSinceSync_, 0),
                                 .idleBytes = std::exchange(idleSinceSync_, {}).value_or(0),
                                 .function = catalog_.namesakeOf(function),
                                 .isSync = true});
        for (const std::uint32_t handOver : std::exchange(awaitingSync_, {})) {
            chargeToSync(memory_.handOvers[handOver], index);
        }
    }

private:
    void takeAttach(const MemoryEvent& event, AllocationId id) {
        if (event.detail != Detail::AttachHost) {
            attachments_.attach(id, event.detail == Detail::AttachStream ? event.stream : kNone);
            return;
        }
        attachments_.detach(id);
        knownOnCpu_[id] = true;
        if (attachments_.isOnGpu(id)) {
            // The attach is queued in a stream, and has happened by the next sync.
            awaitingSync_.push_back(giveToCpu(id, spanOf(event), Evidence::AttachState));
        }
    }

    void takeFaults(AllocationId id, Span span, std::int64_t pages, Evidence evidence) {
        std::uint32_t& visit = id == kNone ? unplaced_ : visits_[id];
        if (id == kNone ? visit == kNone : attachments_.isOnGpu(id)) {
            giveToCpu(id, span, evidence);
            if (lastSync_ != kNone) {
                chargeToSync(memory_.handOvers.back(), lastSync_);
            }
        }
        if (id != kNone) {
            knownOnCpu_[id] = true;
        }
        if (visit != kNone) {
            HandOver& handOver = memory_.handOvers[visit];
            handOver.faultedPages = handOver.faultedPages.value_or(0) + pages;
            handOver.end = std::max(handOver.end, span.end);
        }
    }

    /// Such faults may lie anywhere, so only those that follow a sync are taken for a sign.
    void takeFaultCount(const MemoryEvent& event) {
        if (event.amount <= 0 || lastSync_ == kNone) {
            return;
        }
        const bool given = !memory_.handOvers.empty() && memory_.handOvers.back().call == lastSync_;
        if (given || !onGpu_.empty()) {
            const AllocationId id = given                ? memory_.handOvers.back().allocation
                                    : onGpu_.size() == 1 ? *onGpu_.begin()
                                                         : kNone;
            takeFaults(id, spanOf(memory_.calls[lastSync_]), amountOf(event), Evidence::FaultCount);
        }
    }

    void giveToGpu(AllocationId id, Evidence evidence) {
        const std::int64_t bytes = memory_.allocations[id].bytes;
        memory_.calls.back().idleBytes -= attachments_.isGlobal(id) ? bytes : 0;
        if (knownOnCpu_[id]) {
            handToGpu(id, bytes, evidence);
        }
        knownOnCpu_[id] = false;
        visits_[id] = kNone;
        attachments_.setOnGpu(id, true);
        onGpu_.insert(id);
    }

    void handToGpu(AllocationId id, std::int64_t bytes, Evidence evidence) {
        CoherencyCall& call = memory_.calls.back();
        call.handedBytes += bytes;
        memory_.handOvers.push_back({call.start, call.end, id, Direction::ToGpu, evidence, bytes,
                                     std::nullopt, std::nullopt,
                                     static_cast<std::uint32_t>(memory_.calls.size() - 1)});
    }

    std::uint32_t giveToCpu(AllocationId id, Span span, Evidence evidence) {
        const auto index = static_cast<std::uint32_t>(memory_.handOvers.size());
        std::int64_t bytes = 0;
        if (id == kNone) {
            const CoherencyCall& sync = memory_.calls[lastSync_];
            bytes = sync.bytes - sync.idleBytes;
            unplaced_ = index;
        } else {
            bytes = memory_.allocations[id].bytes;
            visits_[id] = index;
            attachments_.setOnGpu(id, false);
            onGpu_.erase(id);
        }
        memory_.handOvers.push_back({span.start, span.end, id, Direction::ToCpu, evidence, bytes,
                                     faultsSampled_ ? std::optional<std::int64_t>(0) : std::nullopt});
        return index;
    }

    void chargeToSync(HandOver& handOver, std::uint32_t index) {
        CoherencyCall& sync = memory_.calls[index];
        handOver.call = index;
        handOver.start = std::min(handOver.start, sync.start);
        handOver.end = std::max(handOver.end, sync.end);
        sync.handedBytes += *handOver.bytes;
        sync.bytes = std::max(sync.bytes, sync.handedBytes);
        sync.idleBytes = std::min(sync.idleBytes, sync.bytes - sync.handedBytes);
    }

    const Catalog& catalog_;
    ProcessMemory& memory_;
    Attachments attachments_;
    /// By allocation, the hand-over that gave it to the CPU while the CPU still has it.
    std::vector<std::uint32_t> visits_;
    /// The same for the allocation that counted faults cannot name.
    std::uint32_t unplaced_ = kNone;
    /// An allocation that is older than the recording is on neither side until something shows it.
    std::vector<bool> knownOnCpu_;
    std::set<AllocationId> onGpu_;
    std::vector<std::uint32_t> awaitingSync_;
    /// The first sync since the last launch.
    std::uint32_t lastSync_ = kNone;
    std::int64_t bytesSinceSync_ = 0;
    std::optional<std::int64_t> idleSinceSync_;
    bool faultsSampled_;
};

/// Calls of several threads are taken in another order than that of their starts.
void sortByStart(ProcessMemory& memory) {
    std::vector<std::uint32_t> order(memory.calls.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return memory.calls[index].start; });
    std::vector<std::uint32_t> position(order.size());
    for (std::uint32_t index = 0; index < order.size(); ++index) {
        position[order[index]] = index;
    }
    for (HandOver& handOver : memory.handOvers) {
        handOver.call = handOver.call == kNone ? kNone : position[handOver.call];
    }
    std::ranges::stable_sort(memory.calls, {}, &CoherencyCall::start);
    std::ranges::stable_sort(memory.handOvers, {}, &HandOver::start);
}

}  // namespace

void followHandOvers(const Trace& trace, ProcessId process, std::span<const AllocationId> ofEvent,
                     ProcessMemory& memory) {
    const HostProcess& host = trace.host(process);
    const auto has = [&](Kind kind) {
        return std::ranges::count(host.memoryEvents(), kind, &MemoryEvent::kind) > 0;
    };
    const std::vector<LaunchUse> launches = listLaunchUses(trace, process, ofEvent);
    memory.argumentsRead = has(Kind::Use);
    Follower follower(
        trace.catalog(), memory,
        trace.catalog().fact(process, facts::kFaults) == FaultMethod::Sampled || has(Kind::CpuFault));
    for (const auto& [time, type, index, since] : stepsOf(trace, process, launches, memory.allocations)) {
        switch (type) {
            case MemoryStep::Type::Event:
                follower.takeEvent(host.memoryEvents()[index], ofEvent[index]);
                break;
            case MemoryStep::Type::Launch: follower.takeLaunch(launches[index]); break;
            case MemoryStep::Type::Release: follower.release(static_cast<AllocationId>(index)); break;
            case MemoryStep::Type::Sync:
                follower.takeSync({since, time}, host.calls()[index].function);
                break;
        }
    }
    sortByStart(memory);
}

}  // namespace slicescope
