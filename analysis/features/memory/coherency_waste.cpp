#include <map>

#include "analysis/features/memory/managed_memory.h"
#include "analysis/features/memory/waste.h"

namespace slicescope {
namespace {

constexpr int kFewestReturns = 3;

void chargeBouncing(const ProcessMemory& memory, Span range, CoherencyWaste& waste) {
    std::map<AllocationId, int> returns;
    for (const HandOver& handOver : handOversIn(memory, range)) {
        // Counted faults may have been anywhere, which is too little to accuse a buffer.
        if (handOver.direction == HandOver::Direction::ToCpu &&
            handOver.evidence != HandOver::Evidence::FaultCount) {
            ++returns[handOver.allocation];
        }
    }
    std::map<AllocationId, Nanos> costs;
    for (const HandOver& handOver : handOversIn(memory, range)) {
        if (returns[handOver.allocation] >= kFewestReturns) {
            ++waste.bouncing.count;
            waste.bouncing.bytes += handOver.bytes.value_or(0);
            waste.bouncing.charge(spanOf(handOver), handOver.extra.value_or(0));
            costs[handOver.allocation] += handOver.extra.value_or(0);
        }
    }
    if (!costs.empty()) {
        waste.worstBouncer =
            std::ranges::max_element(costs, {}, [](const auto& cost) { return cost.second; })->first;
    }
}

void chargeIdle(const ProcessMemory& memory, Span range, CoherencyWaste& waste) {
    for (const CoherencyCall& call : startingIn(std::span(memory.calls), range)) {
        waste.idle.count += !call.isSync && call.idleBytes > 0 ? 1 : 0;
        waste.idle.bytes = std::max(waste.idle.bytes, call.idleBytes);
        waste.idle.charge(spanOf(call), call.idleExtra);
    }
    std::vector<std::int64_t> needed(memory.allocations.size());
    for (const HandOver& handOver : memory.handOvers) {
        if (handOver.direction == HandOver::Direction::ToGpu &&
            handOver.evidence == HandOver::Evidence::AttachState && handOver.allocation != kNone) {
            ++needed[handOver.allocation];
        }
    }
    double most = 0;
    for (const AllocationId id : allocationsIn(memory, range)) {
        const Allocation& allocation = memory.allocations[id];
        const double weight =
            static_cast<double>(allocation.bytes) *
            static_cast<double>(allocation.launchesWhileGlobal - allocation.launches - needed[id]);
        if (weight > most) {
            most = weight;
            waste.worstIdler = id;
        }
    }
}

}  // namespace

CoherencyWaste measureCoherencyWaste(const ProcessMemory& memory, Span range) {
    CoherencyWaste waste;
    chargeBouncing(memory, range, waste);
    chargeIdle(memory, range, waste);
    return waste;
}

}  // namespace slicescope
