#pragma once

#include <optional>
#include <string_view>

#include "collector/events/events.h"

namespace slicescope {

struct Timestamp {
    enum class Clock : std::uint8_t {
        /// Since 1970, in UTC.
        Utc,
        /// Since 1970, in a zone that is not known.
        Local,
        /// Since a midnight.
        TimeOfDay,
        /// Since anything, such as the boot.
        Elapsed,
    };

    Nanos time = 0;
    Clock clock = Clock::Local;
    bool hasFraction = false;
};

/// The last timestamp in a text, as `date`, `ts`, syslog and scripts write them.
std::optional<Timestamp> findTimestamp(std::string_view text);

}  // namespace slicescope
