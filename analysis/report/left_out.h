#pragma once

#include <set>

#include "analysis/model/trace.h"

namespace slicescope {

/// `yes` for a process whose work a cut dropped, though it used a GPU beside one that was kept.
inline constexpr const char* kLeftOutFact = "left_out";

/// Those processes, of one GPU.
inline std::set<ProcessId> leftOutOf(const Trace& trace, GpuId gpu) {
    std::set<ProcessId> rivals;
    for (const Context& context : trace.catalog().contexts()) {
        if (context.gpu == gpu && !trace.catalog().fact(context.process, kLeftOutFact).empty()) {
            rivals.insert(context.process);
        }
    }
    return rivals;
}

}  // namespace slicescope
