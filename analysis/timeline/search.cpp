#include "analysis/timeline/search.h"

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/timeline/details.h"
#include "analysis/timeline/picking.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Orders all events: by start, and then by track, except that work comes before the idle time above it.
using Place = std::tuple<Nanos, bool, std::size_t, std::uint32_t>;

Place placeOf(const Timeline& timeline, std::optional<EventRef> event, Nanos time = 0) {
    if (!event) {
        return {time, false, 0, 0};
    }
    const std::size_t number = event->track->number();
    const auto isIdle = [](const auto& track) { return track->style().isIdleTime; };
    const bool isLate =
        !workRefOf(*event) && std::ranges::any_of(std::span(timeline.tracks()).first(number + 1), isIdle);
    return {event->time().start, isLate, number, event->index};
}

EventRef eventAt(const Timeline& timeline, const Place& place) {
    return {timeline.tracks()[std::get<2>(place)].get(), std::get<3>(place)};
}

template <class Visit>
void forEachMatch(const Timeline& timeline, const Strip& strip, const EventTest& matches, Visit visit) {
    const Lane& lane = strip.index.lane();
    if (!matches || lane.size() == 0) {
        return;
    }
    const bool isLate = std::get<bool>(placeOf(timeline, EventRef{strip.track, lane.indexAt(0)}));
    for (std::size_t position = 0; position < lane.size(); ++position) {
        if (matches(lane.indexAt(position))) {
            visit(Place{lane[position].start, isLate, strip.track->number(), lane.indexAt(position)});
        }
    }
}

/// Keeps the first and the last of some places.
struct Extremes {
    std::optional<Place> first;
    std::optional<Place> last;
    std::int64_t count = 0;

    void add(const Place& place) {
        first = std::min(first.value_or(place), place);
        last = std::max(last.value_or(place), place);
        ++count;
    }
};

}  // namespace

bool holdsIgnoringCase(std::string_view text, std::string_view part) {
    const auto lower = [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
}

NameFilter::NameFilter(const Timeline& timeline, std::string_view text) : text_{std::string(text)} {
    for (const std::string& name : timeline.analysis().trace.catalog().strings()) {
        text_.isIn.push_back(holdsIgnoringCase(name, text));
    }
    for (const auto& track : timeline.tracks()) {
        tests_.push_back(track->matcher(text_));
    }
}

Matches search(const Timeline& timeline, const NameFilter& filter, std::optional<EventRef> from, Nanos time,
               bool later) {
    const Place here = placeOf(timeline, from, time);
    // The event at the starting place belongs to the side that the search leaves.
    Extremes before;
    Extremes after;
    for (const TimelineRow& row : timeline.rows()) {
        checkCancelled();
        for (const Strip& strip : row.strips) {
            forEachMatch(timeline, strip, filter.testOf(*strip.track), [&](const Place& place) {
                (place < here || (later && place == here) ? before : after).add(place);
            });
        }
    }
    const std::int64_t count = before.count + after.count;
    if (count == 0) {
        return {};
    }
    if (later) {
        return {count, eventAt(timeline, after.first ? *after.first : *before.first),
                after.first ? before.count + 1 : 1};
    }
    return {count, eventAt(timeline, before.last ? *before.last : *after.last),
            before.last ? before.count : count};
}

std::optional<EventRef> overlapBeside(const Timeline& timeline, std::optional<EventRef> from, Nanos time,
                                      bool later) {
    const Analysis& analysis = timeline.analysis();
    const Place here = placeOf(timeline, from, time);
    Extremes found;
    for (GpuProcessId id = 0; id < analysis.trace.gpuProcesses().size(); ++id) {
        const auto kernels = analysis.trace.gpuProcess(id).kernels();
        const auto& flags = sharingOf(analysis).of(id).flags;
        // From the far side of those that start at this very time.
        std::ptrdiff_t index =
            std::ssize(startingBefore(kernels, std::get<0>(here) + (later ? 0 : 1))) - (later ? 0 : 1);
        for (; index >= 0 && index < std::ssize(kernels); index += later ? 1 : -1) {
            if (!flags[index].concurrent && !flags[index].interleaved) {
                continue;
            }
            const std::optional<Pick> pick = pickWork(timeline, {id, static_cast<WorkId>(index)});
            if (const Place place = pick ? placeOf(timeline, pick->event) : here;
                later ? place > here : place < here) {
                found.add(place);
                break;
            }
        }
    }
    return found.count == 0 ? std::nullopt
                            : std::optional(eventAt(timeline, later ? *found.first : *found.last));
}

}  // namespace slicescope
