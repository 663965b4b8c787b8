#pragma once

#include "analysis/features/what_if/change.h"
#include "analysis/features/what_if/critical_path.h"

namespace slicescope::what_if {

struct Estimate {
    Nanos likely = 0;
    Nanos low = 0;
    Nanos high = 0;
};

/// One figure of a process, as it was recorded and as it would be.
struct Forecast {
    Nanos recorded = 0;
    /// With nothing changed but the tracer gone. Unset if the trace has no calibration.
    std::optional<Nanos> untraced;
    /// Unset if the prediction is withheld.
    std::optional<Estimate> predicted;

    /// What a prediction is to be set against.
    Nanos now() const { return untraced.value_or(recorded); }
};

/// What most of a critical path goes to.
struct Bottleneck {
    /// `the GPU`, `the host`, `other processes` or `its clock`.
    std::string side;
    /// The largest subject on that side; empty for the last two.
    std::string name;

    std::string label() const { return name.empty() ? side : side + ", above all " + name; }
};

struct Prediction {
    ProcessId process = 0;
    /// Null if it has no frames.
    const FrameSeries* series = nullptr;
    std::optional<Forecast> period;
    /// The median.
    std::optional<Forecast> latency;
    /// The length of the steady part.
    Forecast steady;
    /// Unset without a deadline.
    std::optional<std::int64_t> misses;
    std::optional<Estimate> predictedMisses;
    /// How far the unchanged model is from the trace, in the figure that counts.
    double replayError = 0;
    std::optional<Bottleneck> before;
    std::optional<Bottleneck> after;
    /// Why the prediction is withheld, as a sentence; otherwise empty.
    std::string whyNot;

    bool isPaced() const { return series != nullptr && series->pace.isPaced == true; }
    /// The latency of a paced loop, the period of another, or failing those the steady part.
    const Forecast& main() const { return period && !isPaced() ? *period : latency ? *latency : steady; }
};

/// How much of a prediction to work out. The rest stays unset, and a range is just the likely figure.
enum class Detail : std::uint8_t { Likely, All };

/// For each process that is shown and has GPU work in the range, but for those that the plan takes away.
std::vector<Prediction> predict(const Scope& scope, const Plan& plan, Detail detail = Detail::All);
/// The same for one of them.
std::optional<Prediction> predictFor(const Scope& scope, ProcessId process, const Plan& plan,
                                     Detail detail = Detail::All);

struct Suggestion {
    Change change;
    /// Such as `Halve the kernel detect`.
    std::string what;
    Prediction prediction;

    /// As a share of the figure that counts.
    double gain() const;
};

/// The changes that would gain a process at least 2%, the greatest gain first.
std::vector<Suggestion> suggest(const Scope& scope);
/// Halving whatever takes most of the process's critical path. Nothing if that would gain under 2%.
std::optional<Suggestion> suggestHalving(const Scope& scope, ProcessId process);

/// The recorded critical paths of the process's main series, one for each sample that has frames of it.
std::vector<CriticalPath> recordedPathsOf(const Scope& scope, ProcessId process);

}  // namespace slicescope::what_if
