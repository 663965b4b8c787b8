#pragma once

#include <functional>

#include "collector/probe/memory_probe.h"

namespace slicescope::probe {

/// A CUDA program to record, for machines that have no other. In each frame the CPU fills a buffer, kernels
/// of a fixed amount of work rewrite it, and the CPU checks it. It asks `goesOn` after each frame, and
/// returns how many kernels it launched. Failures and wrong results throw Error.
std::int64_t runWorkload(const Options& options, BufferKind kind, const std::function<bool()>& goesOn);

}  // namespace slicescope::probe
