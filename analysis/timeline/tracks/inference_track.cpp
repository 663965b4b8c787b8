#include <set>

#include "analysis/table/format.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// The parts of a process's inferences.
class InferenceTrack final : public TrackOf<Job> {
public:
    static constexpr RowStyle kStyle{.noun = "job row",
                                     .room = 4,
                                     .roomAlone = 12,
                                     .showsForRivals = true,
                                     .overview = RowStyle::Overview::Always};

    /// Also those whose jobs are all on a DLA, which need a heading to explain their colour.
    static std::set<ProcessId> owners(const Analysis& analysis) {
        std::set<ProcessId> processes;
        for (const Job& job : analysis.trace.jobs()) {
            processes.insert(job.process);
        }
        processes.erase(kNone);
        return processes;
    }

    InferenceTrack(const Analysis& analysis, ProcessId process)
        : TrackOf(analysis.trace, process, analysis.trace.jobs()) {}

    void layOut(RowMaker& rows) override {
        const auto isShown = [this](std::uint32_t index) {
            return events_[index].process == process() && events_[index].kind != Job::Kind::Dla;
        };
        for (auto& [kind, lanes] : lanesBy(events_, &Job::kind, isShown)) {
            rows.add("Inferences", titleOf(kind), std::move(lanes), {LaneOptions::More});
        }
    }

    std::string labelOf(std::uint32_t index) const override { return titleOf(events_[index].kind); }
    Paint paintOf(std::uint32_t) const override { return {Ink::Solid}; }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        details.add("Duration", formatDuration(timeOf(index).length()));
        details.add("Inference", formatCount(events_[index].sequence + 1));
    }

private:
    static const char* titleOf(Job::Kind kind) {
        switch (kind) {
            case Job::Kind::Enqueue: return "enqueue";
            case Job::Kind::Upload: return "upload";
            case Job::Kind::Compute: return "compute";
            case Job::Kind::Download: return "download";
            case Job::Kind::Dla:
            case Job::Kind::Unknown: break;
        }
        return "job";
    }
};

template Tracks tracksOf<InferenceTrack>(const Analysis&);

}  // namespace slicescope
