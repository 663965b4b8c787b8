#pragma once

namespace slicescope {

/// The fact `imported_from` of a trace from Kineto.
inline constexpr const char* kTorchProfiler = "PyTorch profiler";

}  // namespace slicescope
