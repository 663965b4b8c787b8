#pragma once

#include "analysis/features/what_if/edits/edit.h"

namespace slicescope::what_if {

/// The times of a loop's frames in one schedule.
struct LapTimes {
    /// From the end of each frame before, or for the first from its own start. Paused time is left out.
    Nanos elapsed = 0;
    /// Where those steps lie.
    std::vector<Span> steps;
    /// Those of the steps that are periods.
    std::vector<Nanos> periods;
    std::vector<Nanos> latencies;

    std::optional<Nanos> period() const;
    Nanos totalLatency() const;
    void add(const LapTimes& more);
};

/// The same frames as they were recorded, as the model plays them, and as it plays them after a change.
struct Outcome {
    LapTimes recorded;
    LapTimes replayed;
    LapTimes changed;
    /// It took turns with others, and no longer does. What the replay gets wrong of those then does not carry
    /// over.
    bool isFreed = false;

    void add(const Outcome& more);
    /// How many times as large the change makes a figure. Comparing two plays cancels what both get wrong.
    template <class Figure>
    double ratioOf(Figure figure) const {
        const auto base = static_cast<double>(figure(isFreed ? recorded : replayed));
        return base > 0 ? static_cast<double>(figure(changed)) / base : 1;
    }
};

/// A model with a change.
struct Played {
    const Model* model = nullptr;
    Times times;
    Schedule schedule;
};

/// Whose schedules are wanted. Others are played only where they bear on them.
enum class Wanted : std::uint8_t { Company, Process };

/// Plays each of the process's samples.
std::vector<Played> playSamples(const Scope& scope, ProcessId process, std::span<const Edit> edits,
                                Wanted wanted, Lean lean = Lean::Likely);

Nanos endOf(const Lap& lap, const Schedule& schedule);
/// The loop of that series, or with null, the pieces of a run that has no frames. Null if it has none.
const Loop* loopOf(const Model& model, ProcessId process, const FrameSeries* series);
/// The process's series that the samples have frames of, the main one first; or just null.
std::vector<const FrameSeries*> seriesIn(const Samples& samples, ProcessId process);

/// Leaves out the frames that ran in other company than they were recorded in, which happens once the quicker
/// of two programs has used up its part of the trace.
Outcome outcomeOf(const Trace& trace, std::span<const Played> plays, ProcessId process,
                  const FrameSeries* series);

}  // namespace slicescope::what_if
