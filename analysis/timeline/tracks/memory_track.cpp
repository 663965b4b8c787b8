#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/tracks/host_track.h"

namespace slicescope {

/// A process's migrations, faults and allocations.
class MemoryTrack final : public HostTrack<MemoryEvent> {
public:
    static constexpr RowStyle kStyle{.noun = "memory row", .room = 4, .roomAlone = 4, .roomCloseUp = 5};
    using HostTrack::HostTrack;

    void layOut(RowMaker& rows) override {
        const auto isShown = [&](std::uint32_t index) {
            return rowOf(events_[index]).has_value() && rows.reaches(timeOf(index));
        };
        for (auto& [row, lanes] : lanesBy(events_, rowOf, isShown)) {
            rows.add("Memory", std::string(row->second), std::move(lanes), {LaneOptions::More});
        }
    }

    std::string labelOf(std::uint32_t index) const override {
        return inWords(directionOrNameOf(events_[index].kind));
    }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        using Kind = MemoryEvent::Kind;
        const MemoryEvent& event = events_[index];
        details.add("Duration", durationOf(event));
        if (event.kind == Kind::GpuFaultGroup || event.kind == Kind::FaultCount) {
            details.add(event.kind == Kind::FaultCount ? "Faults" : "Groups", formatCount(event.amount));
        } else if (event.kind != Kind::CpuFault && event.amount > 0) {
            details.add("Size", formatBytes(event.amount));
        }
        if (event.detail != MemoryEvent::Detail::Unknown) {
            const bool isCause = event.detail <= MemoryEvent::Detail::OutOfMemory;
            details.add(isCause ? "Cause" : "Kind", inWords(nameOf(event.detail)));
        }
        if (event.address != 0) {
            details.add("Address", formatAddress(event.address));
        }
        describeText("Allocated in", event.site, details);
    }

private:
    /// Its row's place and note. Empty for those that only repeat a launch.
    static std::optional<std::pair<int, std::string_view>> rowOf(const MemoryEvent& event) {
        using enum MemoryEvent::Kind;
        switch (event.kind) {
            case MigrationToDevice:
            case MigrationToHost:
            case MigrationToPeer: return {{0, "migrations"}};
            case GpuFaultGroup: return {{1, "GPU faults"}};
            case CpuFault:
            case SampledFault:
            case FaultCount: return {{2, "CPU faults"}};
            case Thrashing:
            case Throttling:
            case RemoteMap: return {{3, "thrashing"}};
            case Use:
            case OpaqueLaunch: return std::nullopt;
            default: return {{4, "allocations"}};
        }
    }
};

template Tracks tracksOf<MemoryTrack>(const Analysis&);

}  // namespace slicescope
