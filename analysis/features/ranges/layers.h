#pragma once

#include "analysis/table/feature.h"

namespace slicescope {

struct LayerTimes : Layer {
    /// Each run's kernel time, in order. Empty for a layer of trtexec's profile, which has only the sum.
    std::vector<Nanos> eachRun;
    /// The slowest run's kernels.
    std::optional<Span> slowest;
    bool isFromProfile = true;
};

/// Those of trtexec's profiles, and those that TensorRT's NVTX ranges show within the span.
std::vector<LayerTimes> findLayers(const Analysis& analysis, Span span);
const std::vector<LayerTimes>& layersOf(const Scope& scope);

extern const TableSpec kLayersTable;

}  // namespace slicescope
