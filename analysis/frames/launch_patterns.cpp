#include "analysis/frames/launch_patterns.h"

#include <map>
#include <set>
#include <unordered_map>

#include "analysis/model/names.h"
#include "analysis/model/statistics.h"

namespace slicescope::frames {
namespace {

/// What one thread issued to one stream, in order.
using Lane = std::span<const WorkId>;
/// The positions in a lane at which bursts begin.
using Cuts = std::vector<std::size_t>;

Nanos pauseBefore(const WorkList& list, Lane lane, std::size_t position) {
    if (position == 0) {
        return 0;
    }
    const Work previous = list[lane[position - 1]];
    return list[lane[position]].issued() -
           (previous.call != nullptr ? previous.call->end : previous.span.end);
}

Cuts cutAtSyncs(const WorkList& list, Lane lane) {
    Cuts cuts{0};
    for (std::size_t position = 1; position < lane.size() && list[lane[0]].call != nullptr; ++position) {
        const Call* from = list[lane[position - 1]].call;
        const Call* to = list[lane[position]].call;
        const auto waits = [&](const Call& call) {
            return call.thread == from->thread && list.trace().kindOf(call) == CallKind::Sync;
        };
        if (from < to && std::any_of(from + 1, to, waits)) {
            cuts.push_back(position);
        }
    }
    return cuts;
}

Cuts cutAtPauses(const WorkList& list, Lane lane) {
    constexpr Nanos kShortestRest = 1'000'000;
    Cuts cuts{0};
    for (std::size_t position = 1; position < lane.size(); ++position) {
        if (pauseBefore(list, lane, position) >= kShortestRest) {
            cuts.push_back(position);
        }
    }
    return cuts;
}

/// For a program that never rests: the longest spacing at which some kernel recurs regularly is its period.
Cuts cutByPeriod(const WorkList& list, Lane lane) {
    std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> positions;
    for (std::uint32_t position = 0; position < lane.size(); ++position) {
        positions[list[lane[position]].identity].push_back(position);
    }
    std::size_t period = 1;
    const std::vector<std::uint32_t>* anchors = nullptr;
    for (const auto& [identity, places] : positions) {
        if (places.size() < kLeastFrames || places.back() - places.front() < lane.size() / 2) {
            continue;
        }
        std::vector<std::size_t> spacings;
        for (std::size_t index = 1; index < places.size(); ++index) {
            spacings.push_back(places[index] - places[index - 1]);
        }
        const std::size_t usual = quantile(spacings, 0.5);
        const bool regular = 3 * std::ranges::count(spacings, usual) >= 2 * std::ssize(spacings);
        if (regular &&
            (usual > period || (usual == period && anchors != nullptr && places[0] < (*anchors)[0]))) {
            period = usual;
            anchors = &places;
        }
    }
    if (anchors == nullptr) {
        return {0};
    }
    // A frame begins where the host typically pauses longest.
    std::pair<Nanos, std::size_t> best;
    for (std::size_t back = 0; back < period; ++back) {
        std::vector<Nanos> pauses;
        for (const std::size_t anchor : *anchors) {
            pauses.push_back(anchor >= back ? pauseBefore(list, lane, anchor - back) : 0);
        }
        const Nanos pause = quantile(pauses, 0.5);
        best = pause > best.first ? std::pair(pause, back) : best;
    }
    Cuts cuts{0};
    for (const std::size_t anchor : *anchors) {
        if (anchor > cuts.back() + best.second) {
            cuts.push_back(anchor - best.second);
        }
    }
    return cuts;
}

/// Bursts of one lane that are alike.
struct Pattern {
    std::vector<Lane> bursts;
    ThreadId thread = kNone;
    StreamId stream = 0;
};

struct Patterns {
    std::vector<Pattern> found;
    /// How much of the lane they hold; 0 if there are too many to be frames.
    std::size_t covered = 0;
};

Patterns patternsOf(const WorkList& list, Lane lane, Cuts cuts) {
    constexpr std::size_t kMostInALane = 6;
    cuts.push_back(lane.size());
    std::map<std::uint64_t, std::vector<Lane>> alike;
    for (std::size_t index = 1; index < cuts.size(); ++index) {
        const Lane burst = lane.subspan(cuts[index - 1], cuts[index] - cuts[index - 1]);
        alike[signatureOf(list, burst)].push_back(burst);
    }
    Patterns patterns;
    for (auto& [signature, bursts] : alike) {
        if (bursts.size() >= kLeastFrames) {
            patterns.covered += bursts.size() * bursts[0].size();
            patterns.found.push_back({std::move(bursts), list[lane[0]].thread(), list[lane[0]].stream});
        }
    }
    return patterns.found.size() <= kMostInALane ? patterns : Patterns{};
}

/// A synchronisation is the program's own word on where a frame ends, so it counts for most.
std::vector<Pattern> findPatterns(const WorkList& list, Lane lane) {
    Patterns best = patternsOf(list, lane, cutAtSyncs(list, lane));
    if (2 * best.covered <= lane.size()) {
        best = patternsOf(list, lane, cutAtPauses(list, lane));
        if (best.covered < lane.size() - lane.size() / 50) {
            best = std::ranges::max(best, patternsOf(list, lane, cutByPeriod(list, lane)), {},
                                    &Patterns::covered);
        }
    }
    return 2 * best.covered > lane.size() ? best.found : std::vector<Pattern>();
}

Nanos startOf(const WorkList& list, Lane burst) { return list[burst.front()].issued(); }

/// Patterns that share a thread or a stream, and repeat equally often over the same time, are parts of
/// one frame.
bool goTogether(const WorkList& list, const Pattern& a, const Pattern& b) {
    const auto middleOf = [&](const Pattern& pattern) {
        return startOf(list, pattern.bursts[pattern.bursts.size() / 2]);
    };
    const auto lifeOf = [&](const Pattern& pattern) {
        return Span{startOf(list, pattern.bursts.front()), startOf(list, pattern.bursts.back())};
    };
    const auto [fewer, more] = std::minmax({a.bursts.size(), b.bursts.size()});
    return (a.thread == b.thread || a.stream == b.stream) && more <= fewer + 2 + fewer / 8 &&
           lifeOf(a).contains(middleOf(b)) && lifeOf(b).contains(middleOf(a));
}

/// The part that begins a frame is the one that typically finds the others finished for longest.
const Pattern& leaderOf(const WorkList& list, const std::vector<const Pattern*>& parts) {
    std::vector<std::tuple<Nanos, Nanos, std::size_t>> bursts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        for (const Lane burst : parts[part]->bursts) {
            bursts.emplace_back(startOf(list, burst), list[burst.back()].span.end, part);
        }
    }
    std::ranges::sort(bursts);
    std::vector<std::vector<Nanos>> rests(parts.size());
    Nanos finished = std::get<0>(bursts.front());
    for (const auto& [start, end, part] : bursts) {
        rests[part].push_back(start - finished);
        finished = std::max(finished, end);
    }
    return *parts[std::ranges::max_element(rests, {}, median<Nanos>) - rests.begin()];
}

/// Such as `57 kernels from conv1`.
std::string describe(const WorkList& list, const Draft& draft) {
    const auto isKernel = [&](WorkId id) { return list[id].isKernel; };
    const auto count = std::ranges::count_if(draft.work, isKernel);
    if (count == 0) {
        return "copies";
    }
    const auto first = static_cast<StringId>(list[*std::ranges::find_if(draft.work, isKernel)].identity);
    const std::string name = shortKernelName(list.trace().catalog().text(first));
    return count == 1 ? name : std::to_string(count) + " kernels from " + name;
}

DraftSeries join(const WorkList& list, const std::vector<const Pattern*>& parts) {
    const Pattern& leader = leaderOf(list, parts);
    std::vector<Draft> drafts;
    drafts.reserve(leader.bursts.size());
    for (const Lane burst : leader.bursts) {
        drafts.push_back({startOf(list, burst), {burst.begin(), burst.end()}});
    }
    for (const Pattern* part : parts) {
        const Draft* filled = nullptr;
        for (const Lane burst : part == &leader ? std::span<const Lane>() : part->bursts) {
            const auto next = std::ranges::upper_bound(drafts, startOf(list, burst), {}, &Draft::start);
            if (next != drafts.begin() && std::exchange(filled, &next[-1]) != &next[-1]) {
                next[-1].work.insert(next[-1].work.end(), burst.begin(), burst.end());
            }
        }
    }
    return {describe(list, drafts[drafts.size() / 2]), std::move(drafts)};
}

}  // namespace

std::vector<DraftSeries> draftFromLaunches(const WorkList& list, const std::vector<bool>& taken) {
    std::map<std::pair<ThreadId, StreamId>, std::vector<WorkId>> lanes;
    std::set<StreamId> framed;
    for (const WorkId id : list.inOrder()) {
        if (const Work work = list[id]; taken[id]) {
            framed.insert(work.stream);
        } else {
            lanes[{work.thread(), work.stream}].push_back(id);
        }
    }
    std::erase_if(lanes, [&](const auto& lane) { return framed.contains(lane.first.second); });
    std::vector<Pattern> patterns;
    for (const auto& [key, lane] : lanes) {
        std::ranges::move(findPatterns(list, lane), std::back_inserter(patterns));
    }
    std::vector<std::vector<const Pattern*>> groups;
    for (const Pattern& pattern : patterns) {
        const auto fits = [&](const std::vector<const Pattern*>& group) {
            return std::ranges::any_of(group,
                                       [&](const Pattern* part) { return goTogether(list, *part, pattern); });
        };
        std::vector<const Pattern*> joined{&pattern};
        for (auto& group : groups) {
            if (fits(group)) {
                joined.insert(joined.begin(), group.begin(), group.end());
                group.clear();
            }
        }
        std::erase(groups, std::vector<const Pattern*>());
        groups.push_back(std::move(joined));
    }
    std::vector<DraftSeries> series;
    series.reserve(groups.size());
    for (const auto& group : groups) {
        series.push_back(join(list, group));
    }
    return series;
}

std::vector<DraftSeries> draftFromKernel(const WorkList& list, const std::string& wanted) {
    std::unordered_map<std::uint64_t, bool> matches;
    std::map<StreamId, std::vector<Draft>> byStream;
    for (const WorkId id : list.inOrder()) {
        const Work work = list[id];
        const auto [match, isNew] = matches.try_emplace(work.identity, false);
        if (isNew && work.isKernel) {
            match->second = list.trace().catalog().text(static_cast<StringId>(work.identity)).find(wanted) !=
                            std::string::npos;
        }
        if (match->second) {
            byStream[work.stream].push_back({work.issued(), {id}});
        } else if (const auto open = byStream.find(work.stream); open != byStream.end()) {
            open->second.back().work.push_back(id);
        }
    }
    std::vector<DraftSeries> series;
    series.reserve(byStream.size());
    for (auto& [stream, drafts] : byStream) {
        series.push_back({wanted, std::move(drafts)});
    }
    return series;
}

}  // namespace slicescope::frames
