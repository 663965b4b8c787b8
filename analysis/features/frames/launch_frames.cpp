#include "analysis/features/frames/launch_frames.h"

#include <unordered_map>

namespace slicescope::frames {
namespace {

Draft draftOf(const LaunchSequence& sequence, Iteration iteration) {
    const auto work = sequence.workOf(iteration.from, iteration.to);
    return {sequence.issuedAt(iteration.from), {work.begin(), work.end()}};
}

std::vector<DraftSeries> draftFromTimers(const LaunchSequence& sequence) {
    DraftSeries bursts{kStep};
    for (Position from = 0, to = 1; to <= sequence.size(); ++to) {
        if (sequence[to].pause() >= kShortestRest) {
            bursts.drafts.push_back(draftOf(sequence, {std::exchange(from, to), to}));
        }
    }
    return splitByTimer(sequence.list(), bursts);
}

/// A loop, and what it leaves of a lane.
struct Extraction {
    DraftSeries series;
    bool meetsHost = false;
    Nanos weight = 0;
    Lane rest;
    /// Of what lies before its first frame and after its last, and may be part of one more.
    Nanos edgeWeight = 0;

    Span life() const { return {series.drafts.front().start, series.drafts.back().start}; }
};

/// Its weight, if the host neither waits nor rests within it.
Nanos weightOfBurst(const LaunchSequence& sequence, Position from, Position to) {
    for (Position position = from + 1; position < to; ++position) {
        if (sequence[position].followsWait || sequence[position].pause() >= kShortestRest) {
            return 0;
        }
    }
    return sequence.weightOf(from, to);
}

std::optional<Extraction> extractLoop(const LaunchSequence& sequence, const Lane& lane) {
    const std::optional<Loop> loop = findLoop(sequence);
    const auto iterations = loop ? cutIntoIterations(sequence, loop->level) : std::vector<Iteration>();
    if (iterations.size() < kLeastFrames) {
        return std::nullopt;
    }
    Extraction found{
        {loop->makesTokens ? "token" : kStep}, loop->meetsHost, 0, {{}, lane.threads, lane.waits}};
    Position done = 0;
    const auto leave = [&](Position until) {
        std::ranges::copy(sequence.workOf(done, until), std::back_inserter(found.rest.work));
    };
    for (const Iteration iteration : iterations) {
        found.series.drafts.push_back(draftOf(sequence, iteration));
        found.series.drafts.back().followsBreak = iteration.from != done;
        found.weight += sequence.weightOf(iteration.from, iteration.to);
        leave(iteration.from);
        done = iteration.to;
    }
    leave(sequence.size());
    found.edgeWeight =
        weightOfBurst(sequence, 0, iterations.front().from) + weightOfBurst(sequence, done, sequence.size());
    return found;
}

void markBreaks(DraftSeries& series, const DraftSeries& main) {
    for (std::size_t index = 1; index < series.drafts.size(); ++index) {
        const Span between{series.drafts[index - 1].start, series.drafts[index].start};
        series.drafts[index].followsBreak |= !startingIn(std::span(main.drafts), between).empty();
    }
}

}  // namespace

std::vector<DraftSeries> draftFromLaunches(const WorkList& list, const Lane& lane) {
    constexpr std::size_t kMostLoops = 4;
    std::vector<Extraction> loops;
    Nanos total = 0;
    Nanos framed = 0;
    {
        const LaunchSequence sequence(list, lane);
        if (std::vector<DraftSeries> timers = draftFromTimers(sequence); !timers.empty()) {
            return timers;
        }
        total = sequence.weightOf(0, sequence.size());
        if (std::optional<Extraction> main = extractLoop(sequence, lane)) {
            framed = main->weight;
            // The last seconds of a recording may begin or end within a frame that outweighs all the others.
            total -= list.trace().catalog().fact(facts::kKeepLast) ? main->edgeWeight : 0;
            loops.push_back(std::move(*main));
        }
    }
    const bool computes = !list.gpuProcess().kernels().empty();
    const auto isKernel = [&](WorkId id) { return list[id].isKernel; };
    while (!loops.empty() && loops.size() < kMostLoops && 50 * (total - framed) >= total &&
           (!computes || std::ranges::any_of(loops.back().rest.work, isKernel))) {
        std::optional<Extraction> next =
            extractLoop(LaunchSequence(list, loops.back().rest), loops.back().rest);
        // Set-up repeats things too: it initialises each layer, and times each variant of a kernel.
        const bool isAmid = next && !next->life().clippedTo(loops.front().life()).empty();
        if (!next || !next->meetsHost || next->weight < loops.front().weight / (isAmid ? 50 : 3)) {
            break;
        }
        markBreaks(next->series, loops.front().series);
        framed += next->weight;
        loops.push_back(std::move(*next));
    }
    std::vector<DraftSeries> series;
    for (Extraction& loop : 3 * framed >= total ? std::span(loops) : std::span<Extraction>()) {
        series.push_back(std::move(loop.series));
    }
    return series;
}

std::vector<DraftSeries> draftFromKernel(const WorkList& list, const Lane& lane, const std::string& wanted) {
    std::unordered_map<std::uint64_t, bool> matches;
    DraftSeries series{wanted};
    for (const WorkId id : lane.work) {
        const Work work = list[id];
        const auto [match, isNew] = matches.try_emplace(work.identity, false);
        if (isNew && work.isKernel) {
            match->second =
                list.trace().catalog().text(StringId(work.identity)).find(wanted) != std::string::npos;
        }
        // All nodes of a graph are issued at once, so several of them begin one frame.
        if (match->second && (series.drafts.empty() || series.drafts.back().start != work.issued())) {
            series.drafts.push_back({work.issued(), {id}});
        } else if (!series.drafts.empty()) {
            series.drafts.back().work.push_back(id);
        }
    }
    return series.drafts.empty() ? std::vector<DraftSeries>() : std::vector{std::move(series)};
}

}  // namespace slicescope::frames
