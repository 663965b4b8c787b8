#pragma once

#include "analysis/model/span.h"

namespace slicescope {

/// Time that a change to the program would save, and the events that it went on.
struct Waste {
    Nanos cost = 0;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    Span worst;
    Nanos worstCost = 0;

    void charge(Span where, Nanos time) {
        cost += time;
        if (time > worstCost) {
            worst = where;
            worstCost = time;
        }
    }
};

}  // namespace slicescope
