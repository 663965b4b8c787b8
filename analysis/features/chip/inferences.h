#pragma once

#include <optional>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// One inference of a TensorRT log.
struct Inference {
    /// From its upload's start to its download's end.
    Span span;
    /// Empty where the log lacks that part.
    std::optional<Nanos> enqueue;
    std::optional<Nanos> upload;
    std::optional<Nanos> compute;
    std::optional<Nanos> download;

    /// As trtexec counts it: without the enqueue, and without waits between the parts.
    Nanos latency() const { return upload.value_or(0) + compute.value_or(0) + download.value_or(0); }
};

struct InferenceRun {
    ProcessId process = kNone;
    /// Never empty.
    std::vector<Inference> inferences;
    Nanos p50 = 0;
    Nanos p99 = 0;
    Nanos max = 0;
    Span slowest;

    std::optional<Nanos> medianOf(std::optional<Nanos> Inference::*part) const;
};

/// By process, the inferences whose computation starts in the range.
std::vector<InferenceRun> findInferences(const Trace& trace, Span range);

}  // namespace slicescope
