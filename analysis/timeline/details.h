#pragma once

#include "analysis/timeline/timeline.h"

namespace slicescope {

/// What is said about one event. All of it is plain text that is safe to print.
struct Details {
    struct Fact {
        std::string label;
        std::string value;
    };

    std::string title;
    ProcessId process = kNone;
    /// The most telling first.
    std::vector<Fact> facts;
    /// A kernel's, with its namespaces and arguments; empty where the title says it all.
    std::string fullName;
};

Details detailsOf(const Timeline& timeline, EventRef event);

/// A few short lines, cheap enough to follow the pointer.
std::string tooltipOf(const Timeline& timeline, EventRef event);

}  // namespace slicescope
