#pragma once

#include <array>
#include <string>

#include "analysis/features/sharing/sharing_types.h"

// As in the JSON report: `measured`, `time_sliced`.
namespace slicescope {

inline std::string nameOf(Source source) {
    constexpr std::array kNames{"none", "measured", "inferred", "given"};
    return kNames.at(static_cast<std::size_t>(source));
}

inline std::string nameOf(Verdict verdict) {
    constexpr std::array kNames{"unknown", "single_process", "took_turns", "time_sliced", "concurrent"};
    return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace slicescope
