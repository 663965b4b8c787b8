#pragma once

#include <gmock/gmock.h>

#include "analysis/model/statistics.h"

namespace slicescope::test {

/// Matches a time within a fraction of the target.
inline auto within(double fraction, std::int64_t target) {
    return testing::AllOf(testing::Ge(scaled(target, 1 - fraction)),
                          testing::Le(scaled(target, 1 + fraction)));
}

}  // namespace slicescope::test
