#include "analysis/features/what_if/prediction.h"
#include "analysis/model/machine_times.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/tracks/track_of.h"

namespace slicescope {

/// The critical path of a process's main loop. Of a long trace, it has only the samples.
class PathTrack final : public TrackOf<what_if::PathStep> {
public:
    static constexpr RowStyle kStyle{.noun = "path row",
                                     .room = 1,
                                     .roomAlone = 1,
                                     .roomCloseUp = 0,
                                     .overview = RowStyle::Overview::Never,
                                     .isDerived = true};
    static std::set<ProcessId> owners(const Analysis& analysis) {
        std::set<ProcessId> processes;
        for (const GpuProcess& gpuProcess : analysis.trace.gpuProcesses()) {
            if (!gpuProcess.kernels().empty() && !analysis.trace.host(gpuProcess.process()).calls().empty()) {
                processes.insert(gpuProcess.process());
            }
        }
        return processes;
    }

    PathTrack(const Analysis& analysis, ProcessId process)
        : TrackOf(analysis.trace, process, {}), analysis_(analysis) {}

    void layOut(RowMaker& rows) override {
        // No still picture shows it.
        if (!rows.windows().contains(kAllTime.start)) {
            return;
        }
        const Scope whole(analysis_, kAllTime);
        for (what_if::CriticalPath& path : what_if::recordedPathsOf(whole, process())) {
            for (what_if::PathStep step : path.steps) {
                if (path.subjects[step.subject].name != what_if::kClockName) {
                    step.subject += static_cast<std::uint32_t>(subjects_.size());
                    steps_.push_back(step);
                }
            }
            std::ranges::move(path.subjects, std::back_inserter(subjects_));
        }
        std::ranges::stable_sort(steps_, {}, &what_if::PathStep::start);
        events_ = steps_;
        if (!steps_.empty()) {
            rows.add("Critical path", what_if::samplesOf(whole, process()).isWhole ? "" : "samples",
                     {Lane(SpanArray(events_))});
        }
    }

    std::string labelOf(std::uint32_t index) const override { return subjectOf(index).label(); }
    Paint paintOf(std::uint32_t index) const override {
        // In the colours of the gaps that each kind makes.
        constexpr std::array kCauses{GapCause::Copy, GapCause::HostLate, GapCause::LaunchBound,
                                     GapCause::Rival};
        const bool isBetweenLaunches = subjectOf(index).kind == what_if::PathKind::Host &&
                                       timeOf(index).length() < machine::kLongestLaunchGap;
        const auto kind =
            static_cast<std::size_t>(isBetweenLaunches ? what_if::PathKind::Call : subjectOf(index).kind);
        return kind == 0 ? Paint{Ink::Solid}
                         : Paint{Ink::Gap, static_cast<std::uint32_t>(kCauses.at(kind - 1))};
    }
    Link linkOf(std::uint32_t) const override { return {}; }
    EventTest matcher(const SearchText&) const override { return {}; }

    void describe(std::uint32_t index, Details& details, bool) const override {
        details.title = "Critical path: " + details.title;
        details.countedIn = {"critical_path", "full_name", printable(subjectOf(index).name)};
        details.add("Duration", formatDuration(timeOf(index).length()));
        details.add("Kind", std::string(nameOf(subjectOf(index).kind)));
    }

private:
    const what_if::Subject& subjectOf(std::uint32_t index) const { return subjects_[steps_[index].subject]; }

    const Analysis& analysis_;
    std::vector<what_if::PathStep> steps_;
    std::vector<what_if::Subject> subjects_;
};

template Tracks tracksOf<PathTrack>(const Analysis&);

}  // namespace slicescope
