#pragma once

#include "analysis/features/what_if/edits/edit.h"
#include "analysis/table/finding.h"

// What the findings' remedies would gain, by the model.
namespace slicescope::what_if {

struct Remedy {
    /// It is applied to the finding's process alone, unless it moves others off the GPU.
    Edit edit;
    /// When the flaw showed. Samples of a long trace may have more or less than their share of it. May be
    /// empty.
    SpanSet evidence;
    bool isOfRivals = false;
};

inline std::shared_ptr<const Remedy> remedyOf(Edit edit, SpanSet evidence = {}) {
    return std::make_shared<const Remedy>(Remedy{std::move(edit), std::move(evidence)});
}
/// These take the time within the spans out of the host's threads, out of the GPU's work, or out of both.
std::shared_ptr<const Remedy> remedyOnHost(const SpanSet& spans);
std::shared_ptr<const Remedy> remedyOnGpu(const SpanSet& spans);
std::shared_ptr<const Remedy> remedyOnBoth(const SpanSet& spans);

/// Sets the cost and the frames of each finding that has a remedy. Its cost is what the remedy gains, but no
/// more than it adds to those of the earlier findings, so that no time is charged twice.
void priceFindings(const Scope& scope, std::span<Finding> findings);

/// A frame's latency with no other process on the GPU. The frame must be one of the series'.
Nanos latencyAloneOf(const Analysis& analysis, const FrameSeries& series, const Frame& frame);

}  // namespace slicescope::what_if
