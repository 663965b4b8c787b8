#include "analysis/model/names.h"
#include "analysis/timeline/tracks/host_track.h"

namespace slicescope {

/// A process's PyTorch operators and Python functions, by thread.
class OperatorTrack final : public HostTrack<Operator> {
public:
    static constexpr RowStyle kStyle{
        .noun = "operator row", .room = 2, .roomAlone = 6, .overview = RowStyle::Overview::Never};
    using HostTrack::HostTrack;

    void layOut(RowMaker& rows) override { addThreads(rows, "Operators", {LaneOptions::Nested}); }
    std::string labelOf(std::uint32_t index) const override {
        return trace_.printableText(events_[index].name);
    }
    Paint paintOf(std::uint32_t) const override { return {Ink::Tint}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText& text) const override {
        return [this, &text](std::uint32_t index) { return text.isIn[events_[index].name]; };
    }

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
