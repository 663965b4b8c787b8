#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// How a figure is known.
enum class Source { None, Measured, Inferred, Given };

enum class Verdict { Unknown, SingleProcess, TookTurns, TimeSliced, Concurrent };

/// One stretch for which a process held the GPU.
struct Stay {
    Nanos start = 0;
    Nanos end = 0;
    /// kNone for a process that is not in the trace.
    GpuProcessId gpuProcess = kNone;
    /// The process had about this much of the GPU hereabouts, but the order of turns is unknown.
    bool guessed = false;
};

/// Fewer samples than this give no estimate.
inline constexpr std::int64_t kLeastSliceSamples = 20;

inline constexpr const char* kSlicesDiffer = "The processes have different slices, so each is given its own.";

inline constexpr const char* kDeadTimeIsSplit =
    "Kernels show the turn, but not how much of a switch's dead time lies inside the stay. The interval runs "
    "from none of it to all, and the slice takes all but half of the quickest switch.";

struct TimeSlice {
    Source source = Source::None;
    /// These three are set unless the source is None.
    Nanos slice = 0;
    Nanos low = 0;
    Nanos high = 0;
    std::optional<Nanos> switchCost;
    std::int64_t samples = 0;
    /// What the figure rests on, or why there is none and what would settle it.
    std::string reason;
    /// The processes have different slices, so the GPU has no common one.
    bool differsByProcess = false;
    /// The time in which no kernel ran was shared out between the slice and the switch.
    bool splitsDeadTime = false;

    bool known() const { return source != Source::None; }
    std::optional<Nanos> turn() const {
        return known() && switchCost ? std::optional(slice + *switchCost) : std::nullopt;
    }
};

struct KernelFlags {
    /// It really ran beside another kernel: of its process, in any stream, or of another MPS client.
    bool concurrent : 1 = false;
    /// Its span overlaps another process's kernel only because the two took turns.
    bool interleaved : 1 = false;
    /// It was switched out at least once.
    bool preempted : 1 = false;
};

/// With a greater share unproven, a time on the GPU may be a tenth too high.
inline constexpr double kMostUnproven = 1.0 / 11;

struct GpuProcessSharing {
    /// Where `held` comes from, outside `unrecorded`: Measured or Inferred.
    Source source = Source::Inferred;
    /// Kernels that start outside its recorded stays, and whose stays are therefore inferred. With more
    /// than a few between its first record and its last, the records are not used at all.
    std::int64_t kernelsOutsideRecords = 0;
    /// For a Measured process, the holes in its records in which it ran kernels, as before its first record.
    SpanSet unrecorded;
    /// The lowest id among the processes that run concurrently with this one, itself included.
    GpuProcessId group = 0;
    /// When it held the GPU. A kernel's on-GPU time is `held.coverage(spanOf(kernel))`.
    SpanSet held;
    /// The share of its on-GPU time, over the whole trace, that an unrecorded rival may as well have had.
    double unproven = 0;
    /// When it had a kernel running or ready to start, or a copy waiting for its turn.
    SpanSet demand;
    /// One for each of its kernels.
    std::vector<KernelFlags> flags;
    TimeSlice timeSlice;

    /// How it is known whether the process held the GPU at that time.
    Source sourceAt(Nanos time) const { return unrecorded.contains(time) ? Source::Inferred : source; }
};

struct GpuSharing {
    Verdict verdict = Verdict::Unknown;
    /// Sorted, and never overlapping. Processes that run concurrently appear as their group.
    std::vector<Stay> stays;
    TimeSlice timeSlice;
};

/// Who had each GPU, and when, over a whole trace.
struct Sharing {
    /// By GpuId.
    std::vector<GpuSharing> gpus;
    /// By GpuProcessId.
    std::vector<GpuProcessSharing> gpuProcesses;

    GpuProcessSharing& of(GpuProcessId id) { return gpuProcesses[id]; }
    const GpuProcessSharing& of(GpuProcessId id) const { return gpuProcesses[id]; }
};

// As in the JSON report: `measured`, `time_sliced`.

inline std::string nameOf(Source source) {
    constexpr std::array kNames{"none", "measured", "inferred", "given"};
    return kNames.at(static_cast<std::size_t>(source));
}

inline std::string nameOf(Verdict verdict) {
    constexpr std::array kNames{"unknown", "single_process", "took_turns", "time_sliced", "concurrent"};
    return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace slicescope
