#pragma once

#include "analysis/features/sharing/demand.h"
#include "analysis/features/sharing/edges.h"
#include "analysis/features/sharing/inference/cut_stays.h"
#include "analysis/features/sharing/inference/usual_durations.h"
#include "analysis/features/sharing/switch_records.h"

// The stages through which completeResidency() takes the evidence.
namespace slicescope::inference {

/// What shows who held the GPU besides the recorded stays and the kernels of processes without records: the
/// copies that take turns, and the kernels that their process's records miss. In order of time, and with
/// kNone for a kernel, since they are not judged by their durations.
std::vector<Edge> findLooseEdges(const Trace& trace, std::span<const GpuProcessId> gpuProcesses,
                                 std::span<const TurnCopy> copies, const Sharing& sharing);

struct SliceEstimates {
    /// For the GPU as a whole, where all groups agree.
    TimeSlice common;
    /// By group, where its own stays are enough for one.
    std::vector<TimeSlice> own;
    /// A length that a turn is unlikely to exceed, for placing stays when there is no estimate.
    std::optional<Nanos> roughTurn;
    /// How much longer a switch takes for saving and restoring a kernel that it cut.
    Nanos stateTime = 0;
};

/// Bounds the time for which kernels run in one grant, and adds the dead time but for half of the
/// quickest switch: kernel times cannot show how much of that lies inside the stay.
/// docs/methods/measurements.md has the method.
SliceEstimates estimateSlices(const Evidence& evidence, const SwitchGaps& switchGaps,
                              const UsualDurations& usual);

/// The round robin to replay.
struct Schedule {
    /// By group: for how long kernels run in one grant.
    std::vector<Nanos> runTime;
    /// From the last kernel progress of one stay to the first of the next.
    Nanos deadTime = 0;
    /// What being cut adds to the time that a kernel needs on the GPU.
    Nanos stateTime = 0;
    /// The run times are only rough, so stays that no observation supports are marked as guessed.
    bool rough = false;
    /// Where no recorded group can have held the GPU during a kernel, leave a hole.
    bool allowHoles = false;
    /// An unrecorded rival is known to take turns, so a group gets only the time that it is likely to need.
    bool hasOutsider = false;
};

/// Plays the round robin along the observations, which win wherever the two disagree. Returns the stays
/// that no record shows, in order of time.
std::vector<Stay> playRoundRobin(const Evidence& evidence, const UsualDurations& usual,
                                 const Schedule& schedule);

// Noticing a rival that is not in the trace, by the time for which nobody else can have held the GPU.
// Gaps under `shortest` are put down to switches and to error.

enum class Suspicion { None, Possible, Shown };

/// Whether kernels overran in a way that only a rival explains: in different places, with their neighbours
/// at the usual speed. Kernels also vary with their data and the GPU's clock. The stays are those of a
/// replay that allowed holes.
Suspicion weighHoles(const Evidence& evidence, const UsualDurations& usual, std::span<const Stay> stays,
                     Nanos shortest);

/// The stays of unrecorded rivals, in the gaps between the given ones where a process waited.
/// `rivalIsKnown` lowers the proof needed for waits between kernels.
std::vector<Stay> findOutsiderStays(const Evidence& evidence, std::span<const Stay> stays, Nanos shortest,
                                    Nanos switchCost, bool rivalIsKnown);

// How much of each group's inferred time an unrecorded rival may as well have had. Both functions give
// shares by group.

/// Where no such rival is shown: the time that the stays hold beyond those of a replay that left holes, and
/// beyond one grant while another process waited.
std::vector<double> unprovenWithoutOutsider(const Evidence& evidence, const Schedule& schedule,
                                            std::span<const Stay> stays, std::span<const Stay> withHoles);

/// Where one is: what it would take, at its usual rate, from guessed stays and from kernels whose
/// durations cannot show it. The stays are all of the GPU's, its own included.
std::vector<double> unprovenBesideOutsider(const Evidence& evidence, const UsualDurations& usual,
                                           const Schedule& schedule, std::span<const Stay> stays);

/// Completes one GPU's stays: the recorded ones, those inferred where records are lacking, and those
/// of unrecorded rivals. Completes `held` and `unproven`, and every time slice not yet measured.
void completeResidency(const Trace& trace, GpuId gpu, std::span<const RecordedStay> recorded,
                       std::span<const TurnCopy> copies, std::optional<Nanos> givenSlice, Sharing& sharing);

}  // namespace slicescope::inference
