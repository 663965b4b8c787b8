#pragma once

#include "analysis/report/scope.h"

namespace slicescope {

/// The least share of a steady part that a finding must cost.
inline constexpr double kLeastCost = 0.02;

struct FrameEstimate {
    Nanos now = 0;
    Nanos fixed = 0;
};

struct Finding {
    std::string id;
    /// kNone if the trace does not tell whose it is.
    ProcessId process = kNone;
    /// How much sooner the steady part would have ended without it.
    Nanos cost = 0;
    Span worst;
    std::string message;
    std::string advice;
    /// The time of a frame now, and an estimate of it with the cause remedied.
    std::optional<FrameEstimate> frames;
};

/// From a tenant's first frame to its last; with no frames, from its first demand for the GPU to its last.
Span steadySpanOf(const Scope& scope, TenantId tenant);

/// The mean time from one of the tenant's frames to the next, less its rests, and the same with the cost
/// saved. Nothing if it has no frames.
std::optional<FrameEstimate> estimateFrames(const Scope& scope, TenantId tenant, Nanos cost);

/// With no frames to tell set-up from the run, a stall has to recur to count.
bool isSetUpInDisguise(const Scope& scope, TenantId tenant, const Tally& stalls);

/// For a cause that makes the tenant's GPU wait. Nothing if the cost is too small, or if it only shortens
/// the rests of a program that keeps its beat and its deadline. The message goes on from `what`.
std::optional<Finding> stallFinding(const Scope& scope, TenantId tenant, std::string_view id, Nanos cost,
                                    Span worst, const std::string& what);

}  // namespace slicescope
