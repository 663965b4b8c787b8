#include <limits>
#include <map>

#include "analysis/features/memory/allocations.h"
#include "analysis/features/memory/totals.h"
#include "analysis/features/memory/waste.h"
#include "analysis/model/machine_times.h"
#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;

/// How often each address has changed sides.
class Travels {
public:
    /// Returns how many of the bytes had changed sides twice before, and do so again.
    std::int64_t move(std::uint64_t from, std::int64_t bytes, Kind direction) {
        const auto [first, last] = cut(from, bytes);
        std::int64_t bounced = 0;
        for (auto piece = first; piece != last; ++piece) {
            if (History& history = piece->second; history.last != direction) {
                bounced += history.crossings == 2
                               ? static_cast<std::int64_t>(std::next(piece)->first - piece->first)
                               : 0;
                history = {direction, std::min(history.crossings + 1, 2)};
            }
        }
        // Joining equal neighbours keeps a large migration from paying for every small one before it.
        for (auto piece = first; piece != last;) {
            const bool same = piece != first && std::prev(piece)->second == piece->second;
            piece = same ? pieces_.erase(piece) : std::next(piece);
        }
        return bounced;
    }

    void forget(std::uint64_t from, std::int64_t bytes) {
        const auto [first, last] = cut(from, bytes);
        pieces_.erase(first, last);
        pieces_.try_emplace(from);
    }

private:
    struct History {
        Kind last = Kind::Unknown;
        int crossings = 0;

        bool operator==(const History&) const = default;
    };
    /// Each reaches to the next.
    using Pieces = std::map<std::uint64_t, History>;

    Pieces::iterator cutAt(std::uint64_t address) {
        return pieces_.try_emplace(address, std::prev(pieces_.upper_bound(address))->second).first;
    }

    std::pair<Pieces::iterator, Pieces::iterator> cut(std::uint64_t from, std::int64_t bytes) {
        return {cutAt(from), cutAt(std::max(from, from + bytes))};
    }

    Pieces pieces_{{0, {}}};
};

/// The driver also moves the neighbours of a page that faulted.
bool followsFault(const MemoryEvent& event) {
    return isMigration(event.kind) &&
           (event.detail == Detail::Coherence || event.detail == Detail::Speculation);
}

/// In bytes a nanosecond.
double bestRateOf(std::span<const MemoryEvent> events) {
    double best = 0;
    for (const MemoryEvent& event : events) {
        best =
            std::max(best, isMigration(event.kind) ? fractionOf(amountOf(event), spanOf(event).length()) : 0);
    }
    return best;
}

/// Nsight Systems records faults only on request. Without them, the time that the driver took to serve one
/// shows as the short pause between two migrations of a burst.
class FaultService {
public:
    explicit FaultService(std::span<const MemoryEvent> events)
        : isRecorded_(std::ranges::count(events, Kind::GpuFaultGroup, &MemoryEvent::kind) > 0) {}

    /// Takes the migrations in order of time.
    Span spanWithService(const MemoryEvent& migration) {
        const bool goesOn = !isRecorded_ && migration.start - machine::kLongestFaultService <= previousEnd_;
        const Span span{goesOn ? std::min(previousEnd_, migration.start) : migration.start, migration.end};
        previousEnd_ = std::max(previousEnd_, migration.end);
        return span;
    }

private:
    bool isRecorded_;
    Nanos previousEnd_ = std::numeric_limits<Nanos>::min();
};

}  // namespace

std::vector<bool> findBounces(const Trace& trace, ProcessId process) {
    const auto events = trace.host(process).memoryEvents();
    // Imports name no allocations, so there any freeing may have made an address another buffer's.
    const bool tracked = std::ranges::count(events, Kind::Allocation, &MemoryEvent::kind) > 0;
    auto calls = tracked ? std::span<const Call>() : trace.host(process).calls();
    Travels travels;
    std::vector<bool> bounces;
    for (const MemoryEvent& event : events) {
        const auto past = startingBefore(calls, event.start);
        calls = calls.subspan(past.size());
        if (std::ranges::any_of(past,
                                [&](const Call& call) { return trace.kindOf(call) == CallKind::Free; })) {
            travels = {};
        }
        const bool crosses = event.kind == Kind::MigrationToDevice || event.kind == Kind::MigrationToHost;
        std::int64_t bounced = 0;
        if (event.kind == Kind::Allocation || (crosses && event.detail == Detail::Eviction)) {
            travels.forget(event.address, amountOf(event));
        } else if (crosses && event.address != 0) {
            bounced = travels.move(event.address, amountOf(event), event.kind);
        }
        bounces.push_back(bounced > 0 && 2 * bounced >= amountOf(event));
    }
    return bounces;
}

FaultStalls measureFaultStalls(const Trace& trace, GpuProcessId gpuProcess, Span range) {
    const auto all = trace.host(trace.processOf(gpuProcess)).memoryEvents();
    const std::vector<bool> bounces = findBounces(trace, trace.processOf(gpuProcess));
    const auto events = startingIn(all, range);
    const auto isOurs = [&](const MemoryEvent& event) { return event.gpu == trace.gpuOf(gpuProcess); };
    const auto isBounce = [&](const MemoryEvent& event) {
        return followsFault(event) && bounces[&event - all.data()];
    };

    FaultStalls stalls;
    SpanSet bouncingMigrations;
    std::int64_t largest = 0;
    for (const MemoryEvent& event : events) {
        if (isOurs(event) && isBounce(event)) {
            bouncingMigrations.append(spanOf(event));
            stalls.bouncingAddress = event.amount > largest ? event.address : stalls.bouncingAddress;
            largest = std::max(largest, event.amount);
        }
    }
    SpanSet bouncing;
    SpanSet onDemand;
    FaultService service(all);
    for (const MemoryEvent& event : events) {
        const bool isGroup = event.kind == Kind::GpuFaultGroup;
        if (!isOurs(event) || !(isGroup || followsFault(event))) {
            continue;
        }
        const bool bounced = isGroup ? bouncingMigrations.coverage(spanOf(event)) > 0 : isBounce(event);
        (bounced ? bouncing : onDemand)
            .append((isGroup ? spanOf(event) : service.spanWithService(event)).clippedTo(range));
        Waste& waste = bounced ? stalls.bouncing : stalls.onDemand;
        waste.count += isGroup ? 0 : 1;
        waste.bytes += isGroup ? 0 : amountOf(event);
        stalls.faultGroups += isGroup && !bounced ? 1 : 0;
    }
    for (const Span& span : bouncing.spans()) {
        stalls.bouncing.charge(span, span.length());
    }
    for (const Span& span : onDemand.spans()) {
        stalls.onDemand.charge(span, span.length() - bouncing.coverage(span));
    }
    const double moving = fractionOf(stalls.onDemand.bytes, bestRateOf(all));
    const double avoidable = std::max(0.0, 1 - fractionOf(moving, stalls.onDemand.cost));
    stalls.onDemand.cost = scaled(stalls.onDemand.cost, avoidable);
    for (Span& span : stalls.onDemand.charged) {
        span.start = span.end - scaled(span.length(), avoidable);
    }
    return stalls;
}

}  // namespace slicescope
