#pragma once

#include <set>

#include "analysis/features/compare/run_summary.h"

namespace slicescope::compare {

/// The first four exceed the noise. `Gone` and `New` are in one run only.
enum class Judgement { Worse, Better, Higher, Lower, WithinNoise, Unknown, Gone, New };

/// One figure in the baselines and in another run.
struct Difference {
    Metric metric = Metric::FrameMedian;
    /// The base's name for it, with its pid among namesakes; empty for a figure of the whole chip.
    std::string process;
    std::string item;
    /// The mean of the baselines that have it.
    std::optional<double> base;
    std::optional<double> other;
    /// In the figure's unit.
    std::optional<double> noise;
    /// How many baselines have it. With one, the noise comes from within the runs.
    std::int64_t baselines = 0;
    std::int64_t baseCount = 0;
    std::int64_t otherCount = 0;
    /// The larger of the two Figure::share.
    double share = 1;
    bool isInferred = false;
    Judgement judgement = Judgement::Unknown;
    /// A user would feel it: the period of a program that runs flat out, the latency and drops of a paced
    /// one.
    bool isFelt = false;
    /// One run's frames seem to be several of the other's.
    bool framesAreUnlike = false;

    /// Whether a verdict on that metric rests on it. With none named, it rests on what is felt.
    bool isJudgedBy(std::optional<Metric> judged) const {
        // Kernels and layers with less of their process's time are too small to fail a build.
        constexpr double kLeastShare = 0.01;
        return (judged ? metric == *judged : isFelt) && share >= kLeastShare;
    }

    bool isInBoth() const { return base && other; }
    bool exceedsNoise() const { return judgement < Judgement::WithinNoise; }
    /// As parts of the base, and unset if that is 0. For dropped frames, as parts of all frames.
    std::optional<double> change() const;
    std::optional<double> relativeNoise() const;
};

/// A process without a partner.
struct Unmatched {
    std::string label;
    std::set<Metric> metrics;
};

/// Another run against the baselines.
struct Comparison {
    std::vector<Difference> differences;
    std::vector<Unmatched> onlyInBase;
    std::vector<Unmatched> onlyInOther;
    /// For each process that has frames in both.
    std::vector<FramePictures> pictures;
};

/// The first baseline says what there is to compare; the others add their values.
Comparison compareRuns(std::span<const RunSummary> baselines, const RunSummary& other);

/// For each process of the base, the same program in the other run, or null. Names decide. Among
/// namesakes, the command line does, then the kernels that they launch, then the order of their pids.
/// The only process of each run matches whatever its name.
std::vector<const ProcessSummary*> matchProcesses(const RunSummary& base, const RunSummary& other);

/// The other's figures, with each launch pattern that the base lacks named as one that the other lacks.
std::vector<Figure> figuresNamedAsIn(const ProcessSummary& base, const ProcessSummary& other);

}  // namespace slicescope::compare
