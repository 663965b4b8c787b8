#pragma once

#include <set>

#include "analysis/model/trace.h"

namespace slicescope {

/// How the remarks on a cut begin. A merge names the file in place of the first, and drops the second where
/// another file has the rival's work.
inline constexpr std::string_view kSubjectOfCut = "This";
inline std::string subjectOfRivalLeftOut(const Trace& trace, ProcessId rival) {
    return trace.processLabel(rival) + " also used ";
}

/// Those processes, of one GPU.
inline std::set<ProcessId> leftOutOf(const Trace& trace, GpuId gpu) {
    std::set<ProcessId> rivals;
    for (const Context& context : trace.catalog().contexts()) {
        if (context.gpu == gpu && trace.catalog().fact(context.process, facts::kLeftOut).has_value()) {
            rivals.insert(context.process);
        }
    }
    return rivals;
}

}  // namespace slicescope
