#include "analysis/model/names.h"
#include "analysis/timeline/tracks/nested_track.h"

namespace slicescope {

/// A process's PyTorch operators and Python functions, by thread.
class OperatorTrack final : public NestedTrack<Operator> {
public:
    static constexpr RowStyle kStyle{
        .noun = "operator row", .room = 2, .roomAlone = 6, .overview = RowStyle::Overview::Never};
    using NestedTrack::NestedTrack;

    void layOut(RowMaker& rows) override { addThreads(rows, "Operators", {LaneOptions::Nested}); }

    void describe(std::uint32_t index, Details& details, bool inFull) const override {
        details.add("Duration", durationOf(events_[index]));
        describeText("Inputs", events_[index].shapes, details);
        if (inFull) {
            details.add("Thread", threadLabel(events_[index].thread));
            describeFullName(events_[index].name, details);
        }
    }
};

template Tracks tracksOf<OperatorTrack>(const Analysis&);

}  // namespace slicescope
