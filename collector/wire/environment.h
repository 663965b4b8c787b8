#pragma once

// The variables through which a recorder instructs the agents of the programs that it starts.
namespace slicescope::wire {

/// The name of the recorder's abstract socket.
inline constexpr const char* kSocketVariable = "SLICESCOPE_SOCKET";
/// The libcupti to use whatever the program has loaded.
inline constexpr const char* kCuptiVariable = "SLICESCOPE_CUPTI";
/// The libcupti to use if the program has loaded none.
inline constexpr const char* kFallbackCuptiVariable = "SLICESCOPE_FALLBACK_CUPTI";

}  // namespace slicescope::wire
