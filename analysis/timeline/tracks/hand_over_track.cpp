#include "analysis/features/memory/memory_report.h"
#include "analysis/table/format.h"
#include "analysis/timeline/tracks/host_track.h"

namespace slicescope {

/// When a process's managed memory passed between the CPU and the GPU.
class HandOverTrack final : public TrackOf<HandOver> {
public:
    static constexpr RowStyle kStyle{.noun = "memory row", .room = 1, .roomAlone = 1};
    static auto owners(const Analysis& analysis) { return HostTrack<MemoryEvent>::owners(analysis); }

    HandOverTrack(const Analysis& analysis, ProcessId process)
        : TrackOf(analysis.trace, process, memoryOf(analysis)[process].handOvers),
          memory_(memoryOf(analysis)[process]) {}

    void layOut(RowMaker& rows) override {
        rows.add("Memory", "hand-overs", lanesOf(events_, rows.inWindows(events_)));
    }
    std::string labelOf(std::uint32_t index) const override { return isToGpu(index) ? "to GPU" : "to CPU"; }
    Paint paintOf(std::uint32_t index) const override { return {isToGpu(index) ? Ink::Solid : Ink::Tint}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        const HandOver& handOver = events_[index];
        details.title = "Hand-over " + details.title;
        if (memory_.needsMaintenance) {
            details.add("Coherency cost",
                        handOver.extra ? formatDuration(*handOver.extra) + " (estimated)" : "unknown");
            details.add("Cache maintenance",
                        handOver.bytes ? "up to " + formatBytes(*handOver.bytes) : "unknown");
        }
        if (handOver.faultedPages) {
            details.add("Faulted pages", formatCount(*handOver.faultedPages));
        }
        details.add("Known from", inProse(handOver.evidence));
        if (handOver.allocation != kNone) {
            const Allocation& allocation = memory_.allocations[handOver.allocation];
            details.add("Allocation",
                        formatBytes(allocation.bytes) + " at " + formatAddress(allocation.address));
            describeText("Allocated in", allocation.site, details);
        }
    }

private:
    bool isToGpu(std::uint32_t index) const { return events_[index].direction == HandOver::Direction::ToGpu; }

    static const char* inProse(HandOver::Evidence evidence) {
        switch (evidence) {
            case HandOver::Evidence::Arguments: return "the launch's arguments";
            case HandOver::Evidence::AttachState: return "its attach state";
            case HandOver::Evidence::Faults: return "the CPU's page faults";
            case HandOver::Evidence::FaultCount: break;
        }
        return "a count of page faults, without addresses";
    }

    const ProcessMemory& memory_;
};

template Tracks tracksOf<HandOverTrack>(const Analysis&);

}  // namespace slicescope
