#pragma once

#include "analysis/timeline/timeline.h"

namespace slicescope {

/// Which events have a name that holds a text, whatever the case of its ASCII letters.
class NameFilter {
public:
    NameFilter(const Timeline& timeline, std::string_view text);
    NameFilter(const NameFilter&) = delete;
    NameFilter& operator=(const NameFilter&) = delete;

    /// Empty for a track whose events it does not judge.
    const EventTest& testOf(const Track& track) const { return tests_[track.number()]; }

private:
    SearchText text_;
    std::vector<EventTest> tests_;
};

bool holdsIgnoringCase(std::string_view text, std::string_view part);

struct Matches {
    std::int64_t count = 0;
    /// The one that was asked for, and its place among them in time, from 1. Unset if there is none.
    std::optional<EventRef> found;
    std::int64_t place = 0;
};

/// Finds the match after or before an event, or else a time, going round at the ends. It looks at every
/// event. Throws Cancelled.
Matches search(const Timeline& timeline, const NameFilter& filter, std::optional<EventRef> from, Nanos time,
               bool later);

/// The next or the previous kernel that overlaps another, counted from an event or else a time.
std::optional<EventRef> overlapBeside(const Timeline& timeline, std::optional<EventRef> from, Nanos time,
                                      bool later);

}  // namespace slicescope
