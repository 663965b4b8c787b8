#pragma once

#include <deque>
#include <map>
#include <vector>

#include "analysis/features/watch/incident.h"

namespace slicescope {

/// Decides which incidents get a stretch saved, and when. Those that are close together share one.
class SaveSchedule {
public:
    struct Options {
        Nanos before = 5 * kSecond;
        Nanos after = kSecond;
        /// For each reason but a signal, so that a run of late frames leaves room for a crash.
        std::int64_t mostPerHour = 20;
    };
    struct Save {
        Span stretch;
        Incident first;
        /// The later incidents that it holds.
        std::int64_t others = 0;
        /// Until then, another incident would join it.
        Nanos calmAt = 0;
    };
    enum class Fate { Scheduled, Joined, SameTrouble, OverLimit };

    explicit SaveSchedule(const Options& options) : options_(options) {}

    Fate add(const Incident& incident);
    /// Those that have been followed by a calm by then.
    std::vector<Save> takeDue(Nanos time);

private:
    /// Incidents that have gone on, without a calm, for longer than one stretch holds.
    struct Trouble {
        Nanos until = 0;
        Nanos worst = 0;
    };

    /// It waits this long for more, even where less is to be kept after an incident.
    Nanos calm() const { return std::max(options_.after, kSecond); }
    bool continuesTrouble(const Incident& incident);
    bool join(const Incident& incident, Save& save);
    bool isWithinLimit(const Incident& incident);

    Options options_;
    std::vector<Save> pending_;
    /// The latest that was taken.
    Span saved_;
    std::map<std::uint32_t, Trouble> troubles_;
    /// When the saves of the last hour were.
    std::map<Incident::Reason, std::deque<Nanos>> recent_;
};

}  // namespace slicescope
