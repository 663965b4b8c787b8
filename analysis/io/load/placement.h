#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// One of the files that form a trace.
struct Part {
    std::string name;
    Trace trace;
    /// The user's, from the start of the whole.
    std::optional<Nanos> offset;
};

struct Placement {
    /// Added to each of the part's times.
    Nanos shift = 0;
    /// The whole is on this part's clock.
    bool isAnchor = false;
    /// Parts of one group are on one clock, and overlap no other group's. The anchor's group is 0.
    std::size_t group = 0;
    /// What the user should know about how it was placed.
    std::optional<Problem> remark;
};

/// By the name of their host, their boot, or the UUID of a GPU.
bool isOneMachine(const Part& a, const Part& b);

/// One for each part.
std::vector<Placement> place(const std::vector<Part>& parts);

/// Tools that trace a GPU at once each record all its switches, and the pattern of their times shows where
/// the two traces meet. `shift` puts `own` on the other's clock to within a second; the result is what to
/// add to that. Empty unless a process, or the one with that pid, has a run of records that fits in one
/// place.
std::optional<Nanos> lagOfCommonSwitches(const Trace& own, const Trace& other, Nanos shift,
                                         std::optional<std::int64_t> pid = std::nullopt);

}  // namespace slicescope
