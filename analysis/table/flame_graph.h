#pragma once

#include <string>
#include <vector>

#include "analysis/model/span.h"

namespace slicescope {

/// What makes a stack wide: the CPU time spent in it, the GPU time that it launched, or the GPU's idle time
/// that it caused.
enum class Weight : std::uint8_t { Cpu, Gpu, Idle };
template <>
inline constexpr std::array kNames<Weight>{"cpu", "gpu", "idle"};

inline constexpr std::array kWeightTitles{"CPU time", "GPU time launched", "GPU idle time caused"};

/// Stacks merged from their outer ends. All its text is plain, and safe to print.
struct FlameGraph {
    struct Box {
        /// Owners are processes and threads. An outcome is a kernel, a copy, or how a thread waited.
        enum class Kind { Owner, Own, Python, Native, Outcome };

        std::string name;
        /// Its file or its library.
        std::string detail;
        Kind kind = Kind::Owner;
        int depth = 0;
        /// Its left end and its width.
        Nanos offset = 0;
        Nanos time = 0;
        ProcessId process = kNone;
        /// Where on the timeline to see it; empty if nowhere.
        Span evidence;
    };

    /// Each box comes before those beneath it, and the wider of two neighbours first.
    std::vector<Box> boxes;
    Nanos total = 0;
    std::string whyEmpty;
};

}  // namespace slicescope
