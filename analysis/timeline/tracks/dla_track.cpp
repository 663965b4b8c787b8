#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// The DLA jobs of all processes, by core.
class DlaTrack final : public TrackOf<Job> {
public:
    static constexpr RowStyle kStyle{
        .noun = "job row", .place = RowStyle::Place::Chip, .room = 4, .roomAlone = 4};
    static auto owners(const Analysis& analysis) { return std::span(&analysis.trace, 1); }

    DlaTrack(const Analysis&, const Trace& trace) : TrackOf(trace, kNone, trace.jobs()) {}

    void layOut(RowMaker& rows) override {
        const auto isShown = [this](std::uint32_t index) { return events_[index].kind == Job::Kind::Dla; };
        const auto coreOf = [this](const Job& job) -> std::string_view {
            return trace_.catalog().text(job.engine);
        };
        for (auto& [core, lanes] : lanesBy(events_, coreOf, isShown)) {
            rows.add(core.empty() ? "DLA" : printable(core), "jobs", std::move(lanes), {LaneOptions::More});
        }
    }

    ProcessId processOf(std::uint32_t index) const override { return events_[index].process; }
    std::string labelOf(std::uint32_t index) const override {
        return processOf(index) == kNone ? "DLA job" : trace_.processLabel(processOf(index));
    }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        const Job& job = events_[index];
        details.add("Duration", formatDuration(job.end - job.start));
        const bool isKnown = job.submitted > 0 && job.submitted <= job.start;
        details.add("Queued", isKnown ? formatDuration(job.start - job.submitted) : "unknown");
        const std::string& engine = trace_.catalog().text(job.engine);
        details.add("Core", engine.empty() ? "unknown" : printable(engine));
    }
};

template Tracks tracksOf<DlaTrack>(const Analysis&);

}  // namespace slicescope
