#include "analysis/timeline/search.h"

#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/stalls/stall_names.h"
#include "analysis/model/names.h"
#include "analysis/timeline/chip_details.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Orders all events: by start, and then in any fixed way.
using Place = std::tuple<Nanos, Content, std::uint32_t, std::uint32_t>;

Place placeOf(const Timeline& timeline, std::optional<EventRef> event, Nanos time) {
    return event ? Place{timeline.timeOf(*event).start, event->content, event->owner, event->index}
                 : Place{time, Content::Stays, 0, 0};
}

EventRef eventAt(const Place& place) { return {std::get<1>(place), std::get<2>(place), std::get<3>(place)}; }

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

NameFilter::NameFilter(const Timeline& timeline, std::string_view text) : timeline_(timeline) {
    const Catalog& catalog = timeline.analysis().trace.catalog();
    for (const std::string& name : catalog.strings()) {
        strings_.push_back(holdsIgnoringCase(name, text));
    }
    for (const Launch& launch : catalog.launches()) {
        launches_.push_back(strings_[launch.name]);
    }
    for (const StringId name : catalog.functions()) {
        functions_.push_back(strings_[name]);
    }
    for (int kind = 0; kind <= static_cast<int>(TransferKind::Memset); ++kind) {
        transfers_.push_back(holdsIgnoringCase(inWords(nameOf(static_cast<TransferKind>(kind))), text));
    }
    for (std::size_t cause = 0; cause < kGapCauses; ++cause) {
        const CauseName& name = nameOf(static_cast<GapCause>(cause));
        gaps_.push_back(holdsIgnoringCase(name.title, text) || name.id == text);
    }
}

bool NameFilter::covers(Content content) {
    using enum Content;
    return content == Kernels || content == Transfers || content == Calls || content == Ranges ||
           content == Gaps;
}

bool NameFilter::accepts(EventRef event) const {
    const auto [content, owner, index] = event;
    const Trace& trace = timeline_.analysis().trace;
    switch (content) {
        case Content::Kernels: return launches_[trace.gpuProcess(owner).kernels()[index].launch];
        case Content::Calls: return functions_[trace.host(owner).calls()[index].function];
        case Content::Ranges: return strings_[trace.host(owner).ranges()[index].name];
        case Content::Gaps: return gaps_[static_cast<std::size_t>(timeline_.gapOf(event).cause)];
        default: return transfers_[static_cast<std::size_t>(trace.gpuProcess(owner).transfers()[index].kind)];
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
        if (!NameFilter::covers(row.content)) {
            continue;
        }
        const Strip& strip = row.strips.front();
        const Lane& lane = strip.index.lane();
        for (std::size_t position = 0; position < lane.size(); ++position) {
            if (filter.accepts({row.content, strip.owner, lane.indexAt(position)})) {
                const Place place{lane[position].start, row.content, strip.owner, lane.indexAt(position)};
                (place < here || (later && place == here) ? before : after).add(place);
            }
        }
    }
    const std::int64_t count = before.count + after.count;
    if (count == 0) {
        return {};
    }
    if (later) {
        return {count, eventAt(after.first ? *after.first : *before.first),
                after.first ? before.count + 1 : 1};
    }
    return {count, eventAt(before.last ? *before.last : *after.last), before.last ? before.count : count};
}

std::optional<EventRef> overlapBeside(const Timeline& timeline, std::optional<EventRef> from, Nanos time,
                                      bool later) {
    const Analysis& analysis = timeline.analysis();
    const Place here = placeOf(timeline, from, time);
    Extremes found;
    for (GpuProcessId id = 0; id < analysis.trace.gpuProcesses().size(); ++id) {
        const auto kernels = analysis.trace.gpuProcess(id).kernels();
        // From the far side of those that start at this very time.
        std::ptrdiff_t index =
            std::ssize(startingBefore(kernels, std::get<0>(here) + (later ? 0 : 1))) - (later ? 0 : 1);
        for (; index >= 0 && index < std::ssize(kernels); index += later ? 1 : -1) {
            if (const KernelFlags is = sharingOf(analysis).gpuProcesses[id].flags[index];
                is.concurrent || is.interleaved) {
                const Place place{kernels[index].start, Content::Kernels, id,
                                  static_cast<std::uint32_t>(index)};
                if (later ? place > here : place < here) {
                    found.add(place);
                    break;
                }
            }
        }
    }
    return found.count == 0 ? std::nullopt : std::optional(eventAt(later ? *found.first : *found.last));
}

}  // namespace slicescope
