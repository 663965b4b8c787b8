#pragma once

#include <map>

#include "analysis/timeline/track.h"

namespace slicescope {

/// Sorts the events that are shown, or all, into lanes for each key.
template <class Event, class KeyOf>
auto lanesBy(std::span<const Event> events, KeyOf keyOf, const EventTest& isShown = {}) {
    using Key = std::decay_t<std::invoke_result_t<KeyOf, const Event&>>;
    std::map<Key, LanePacker> packers;
    for (std::uint32_t index = 0; index < events.size(); ++index) {
        if (!isShown || isShown(index)) {
            packers.try_emplace(std::invoke(keyOf, events[index]), SpanArray(events))
                .first->second.add(index);
        }
    }
    std::map<Key, std::vector<Lane>> lanes;
    for (auto& [key, packer] : packers) {
        lanes[key] = packer.finish();
    }
    return lanes;
}

template <class Event>
std::vector<Lane> lanesOf(std::span<const Event> events, const EventTest& isShown = {}) {
    const auto oneKey = [](const Event&) { return 0; };
    return std::move(lanesBy(events, oneKey, isShown)[0]);
}

struct LaneOptions {
    /// What a second lane holds. Where rows of More do not all fit, each label shows its first lane before
    /// any shows a second. Of the others, the busiest label comes first.
    enum Overflow { Overlapping, Nested, More } overflow = Overlapping;
    /// Takes an event's index.
    std::function<LodIndex::Tags(std::uint32_t)> tagsOf;
    /// As in Strip.
    const SpanSet* onGpu = nullptr;
};

/// What a track makes its rows with.
class RowMaker {
public:
    RowMaker(const Track& track, const SpanSet& windows, std::vector<TimelineRow>& rows)
        : track_(track), windows_(windows), rows_(rows) {}

    /// A track with many events leaves out those that reach into none of them. An instant counts too.
    const SpanSet& windows() const { return windows_; }
    bool reaches(Span span) const { return !touching(windows_.spans(), {span.start, span.end + 1}).empty(); }
    template <class Event>
    EventTest inWindows(std::span<const Event> events) const {
        const auto test = [this, events](std::uint32_t index) { return reaches(spanOf(events[index])); };
        return windows_.contains(kAllTime.start) ? EventTest() : test;
    }

    /// A row for each lane.
    void add(const std::string& label, const std::string& note, std::vector<Lane> lanes,
             const LaneOptions& options = {});
    TimelineRow& addEmpty(std::string label, std::string note);
    /// Draws the lane in the last row, which for Place::Heading is the heading.
    Strip& overlay(Lane lane, const LaneOptions& options = {});

private:
    const Track& track_;
    const SpanSet& windows_;
    std::vector<TimelineRow>& rows_;
};

}  // namespace slicescope
