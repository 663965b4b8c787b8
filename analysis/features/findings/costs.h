#pragma once

#include "analysis/features/stalls/stall_report.h"

namespace slicescope {

/// The least share of a steady part that a finding must cost.
inline constexpr double kLeastCost = 0.02;

/// The part of the scope's range that lies in the process's steady part.
Span steadySpanOf(const Scope& scope, GpuProcessId gpuProcess);

/// The length of the steady part, less the time that the recording was paused.
Nanos recordedTimeOf(const Scope& scope, GpuProcessId gpuProcess);
Nanos recordedTimeOf(const Scope& scope, ProcessId process);

/// The time in the steady part for which any frame of the process was under way.
Nanos timeInFrames(const Scope& scope, GpuProcessId gpuProcess);

/// Of its recorded time, or if it is paced, of its time in frames.
double shareOfRun(const Scope& scope, GpuProcessId gpuProcess, Nanos cost);
/// The figure of the process's main series, less that share of it. Nothing if it has no frames in the range.
std::optional<FrameEstimate> estimateFrames(const Scope& scope, GpuProcessId gpuProcess, double gain);

/// With no frames to tell set-up from the run, a stall has to recur to count.
bool isSetUpInDisguise(const Scope& scope, GpuProcessId gpuProcess, const Tally& stalls);

/// For a cause that makes the process's GPU wait. Nothing if the cost is too small. The message goes on from
/// `what` in stateCost().
std::optional<Finding> stallFinding(const Scope& scope, GpuProcessId gpuProcess, std::string_view id,
                                    Nanos cost, Span worst, const std::string& what);

/// Whether the finding is to be kept if it has that cost.
bool isWorthTelling(const Scope& scope, const Finding& finding, Nanos cost);
/// Puts the cost into the message.
void stateCost(const Scope& scope, Finding& finding);

}  // namespace slicescope
