#include "analysis/timeline/tracks/gpu_track.h"

namespace slicescope {

/// When a process had work for a GPU.
class DemandTrack final : public GpuTrack<Span> {
public:
    static constexpr const RowStyle& kStyle = kHeadingStyle;
    using GpuTrack::GpuTrack;

    void layOut(RowMaker& rows) override {
        events_ = sharing_.demand.spans();
        rows.overlay(Lane(SpanArray(events_)), {.onGpu = &sharing_.held});
    }
    std::string labelOf(std::uint32_t) const override { return "Work for the GPU"; }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        describeTimeOnGpu(events_[index], details);
        if (inFull) {
            describeLosses("Waited for", events_[index], details);
        }
    }
};

template Tracks tracksOf<DemandTrack>(const Analysis&);

}  // namespace slicescope
