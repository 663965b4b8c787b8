#pragma once

#include "analysis/features/watch/metrics.h"
#include "app/cli/watch/save_folder.h"
#include "app/cli/watch/watch_arguments.h"

namespace slicescope {

/// The writers of files advise -o, which `watch` lacks.
inline std::string withOption(std::string message, const std::string& option) {
    constexpr std::string_view kEnding = "-o.";
    return message.ends_with(kEnding) ? message.replace(message.size() - kEnding.size(), 2, option) : message;
}

/// Saves a trace and a report for the incidents that the schedule chooses, and tells the user.
class IncidentSaver {
public:
    IncidentSaver(const WatchArguments& arguments, Metrics& metrics);

    void add(const Incident& incident);
    /// Saves the stretches that have ended by then. A failure is told, and ends nothing.
    void saveDue(const RecentStretch& recent, Nanos time);

private:
    void save(const SaveSchedule::Save& due, RecentStretch stretch);
    bool writeTrace(const SaveSchedule::Save& due, RecentStretch stretch, const std::string& reason) const;
    /// Returns the first of its findings on the incident, if it has any.
    std::string writeReport() const;

    const AnalysisOptions& settings_;
    Metrics& metrics_;
    SaveSchedule schedule_;
    SaveFolder folder_;
    bool isOverLimit_ = false;
};

}  // namespace slicescope
