#include "analysis/model/names.h"
#include "analysis/timeline/tracks/nested_track.h"

namespace slicescope {

/// A process's NVTX ranges, by thread.
class RangeTrack final : public NestedTrack<Range> {
public:
    static constexpr RowStyle kStyle{
        .noun = "NVTX row", .room = 2, .roomAlone = 6, .overview = RowStyle::Overview::Never};
    using NestedTrack::NestedTrack;

    void layOut(RowMaker& rows) override { addThreads(rows, "NVTX", {LaneOptions::Nested}); }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        details.add("Duration", durationOf(events_[index]));
        if (inFull) {
            describeText("Domain", events_[index].domain, details);
            details.add("Thread", threadLabel(events_[index].thread));
            describeFullName(events_[index].name, details);
        }
    }
};

template Tracks tracksOf<RangeTrack>(const Analysis&);

}  // namespace slicescope
