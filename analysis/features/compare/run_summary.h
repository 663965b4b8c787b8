#pragma once

#include <map>

#include "analysis/features/compare/metric.h"
#include "analysis/features/compare/noise.h"
#include "analysis/features/frames/frames.h"
#include "analysis/table/analysis.h"
#include "analysis/table/frame_picture.h"

namespace slicescope::compare {

/// What decides which figures of a series its user feels.
struct LoopTraits {
    std::optional<bool> isPaced;
    Nanos beat = 0;
    bool hasPeriod = false;
    /// Those of a usual frame, if the series was found in the launches; else 0.
    std::int64_t kernels = 0;
};

struct Figure {
    Metric metric = Metric::FrameMedian;
    /// The series of frames, the kernel, the layer or the counter. Empty for the sum of all layers, and of a
    /// frame's kernels.
    std::string item;
    Estimate estimate;
    /// The frames, launches, runs or samples behind it.
    std::int64_t count = 0;
    /// A kernel's or a layer's part of its process's time in all of them. A range's or a call's part of a
    /// frame.
    double share = 1;
    bool isInferred = false;
    LoopTraits loop;
};

struct ProcessSummary {
    /// Safe to print.
    std::string name;
    std::string command;
    std::int64_t pid = 0;
    std::vector<Figure> figures;
    /// Its series that we have named ourselves. Busiest first.
    std::vector<std::string> patterns;
    /// Of its main series.
    std::optional<FramePicture> typicalFrame;
};

/// What must be equal for runs to be comparable, with the facts that hold it.
inline constexpr std::array<std::pair<const char*, TraceFact<std::string>>, 3> kConditionFacts{
    {{"power mode", facts::kPowerMode},
     {"clock limits", facts::kClockLimits},
     {"JetPack version", facts::kJetpack}}};

/// All that a comparison needs of a run, so that the traces need not be in memory together.
struct RunSummary {
    /// Safe to print.
    std::string name;
    /// Those that have figures, by pid.
    std::vector<ProcessSummary> processes;
    std::vector<Figure> chip;
    /// Such as `power mode`, with its value, which is empty if it was not recorded. Safe to print.
    std::map<std::string, std::string> conditions;
    /// Unset without layers.
    std::optional<bool> layersAreFromProfile;
    bool complete = false;
    std::int64_t droppedRecords = 0;
};

/// `name` is what the user calls the run, such as its file. The result does not refer to the analysis.
RunSummary summarise(std::string_view name, const Analysis& analysis);

/// The time of each range and of each call in one of those frames. With none, in the whole run.
std::vector<Figure> rangeAndCallFigures(const Analysis& analysis, ProcessId process,
                                        std::span<const Frame> frames);
/// Ends the name of a figure of the whole run.
inline constexpr std::string_view kOfWholeRun = " (whole run)";

/// Loads, clocks, power and energy within the range.
std::vector<Figure> chipFigures(const Trace& trace, Span range);

/// The whole board's, in microjoules, from one frame's start to the next. Unset with too few samples.
std::optional<Estimate> energyPerFrame(const Trace& trace, std::span<const Span> frames);

}  // namespace slicescope::compare
