#pragma once

#include "analysis/features/watch/save_schedule.h"
#include "analysis/table/analysis.h"
#include "app/cli/capture/capture.h"

namespace slicescope {

struct WatchArguments {
    /// Pids and names.
    std::vector<std::string> targets;
    bool all = false;
    /// Only its frames and deadlines.
    AnalysisOptions analysis;
    std::optional<Nanos> stall;
    std::string folder;
    std::optional<Nanos> before;
    std::optional<Nanos> after;
    std::int64_t mostSaves = SaveSchedule::Options().mostPerHour;
    std::uint64_t mostDiskBytes = std::uint64_t{1} << 30;
    std::size_t mostMemoryBytes = 48 << 20;
    std::string listen;
    std::string metricsFile;
    CaptureArguments capture;

    SaveSchedule::Options schedule() const {
        const SaveSchedule::Options usual;
        return {before.value_or(usual.before), after.value_or(usual.after), mostSaves};
    }
};

int runWatch(const WatchArguments& arguments);

}  // namespace slicescope
