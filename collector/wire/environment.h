#pragma once

#include <map>
#include <string>

// How a recorder instructs an agent: through the environment of a program that it starts, and with the
// same variables in an order to a program that it attaches to.
namespace slicescope::wire {

/// The driver loads the library that this names.
inline constexpr const char* kCudaInjectionVariable = "CUDA_INJECTION64_PATH";

/// So does each copy of NVTX, at its first use.
inline constexpr const char* kNvtxInjectionVariable = "NVTX_INJECTION64_PATH";

using Variables = std::map<std::string, std::string>;

/// The name of the recorder's abstract socket. Without it, an agent lies dormant.
inline constexpr const char* kSocketVariable = "SLICESCOPE_SOCKET";
/// The name of a TracerKind.
inline constexpr const char* kTracerVariable = "SLICESCOPE_TRACER";
/// The libcupti to use whatever the program has loaded.
inline constexpr const char* kCuptiVariable = "SLICESCOPE_CUPTI";
/// The libcupti to use if the program has loaded none.
inline constexpr const char* kFallbackCuptiVariable = "SLICESCOPE_FALLBACK_CUPTI";
/// Not empty to record GPU activity only.
inline constexpr const char* kLightVariable = "SLICESCOPE_LIGHT";
/// Not empty to note from where CUDA is called.
inline constexpr const char* kStacksVariable = "SLICESCOPE_STACKS";
/// Not empty if the recorder needs the agent's leave to read the program's stacks.
inline constexpr const char* kReaderVariable = "SLICESCOPE_ADMIT_READER";
/// Not empty to record only between cudaProfilerStart and cudaProfilerStop.
inline constexpr const char* kProfilerRangeVariable = "SLICESCOPE_PROFILER_RANGE";
/// The time on the monotonic clock, in nanoseconds, before which nothing is recorded.
inline constexpr const char* kStartVariable = "SLICESCOPE_START_NS";
/// Not empty if a kernel that never ends cannot be ruled out, so that the agent must look for one.
inline constexpr const char* kDrainCheckVariable = "SLICESCOPE_DRAIN_CHECK";
/// One of kMemoryModeNames.
inline constexpr const char* kMemoryVariable = "SLICESCOPE_UM";

/// Set for a dormant agent that is to follow allocations from the start.
inline constexpr const char* kJournalVariable = "SLICESCOPE_TRACK_MEMORY";

}  // namespace slicescope::wire
