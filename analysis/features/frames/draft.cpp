#include "analysis/features/frames/draft.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope::frames {
namespace {

/// The usual step between the times; 0 unless nine in ten are within a quarter of it.
Nanos steadyStepOf(std::span<const Nanos> times) {
    std::vector<Nanos> steps;
    for (std::size_t index = 1; index < times.size(); ++index) {
        steps.push_back(times[index] - times[index - 1]);
    }
    const Nanos usual = quantile(steps, 0.5);
    const auto near =
        std::ranges::count_if(steps, [&](Nanos step) { return std::abs(step - usual) <= usual / 4; });
    return 10 * near >= 9 * std::ssize(steps) ? usual : 0;
}

}  // namespace

std::uint64_t signatureOf(const WorkList& list, std::span<const WorkId> work) {
    std::uint64_t sum = 0;
    for (const WorkId id : work) {
        const std::uint64_t mixed = (list[id].identity + 1) * 0x9E3779B97F4A7C15U;
        sum += mixed ^ mixed >> 29U;
    }
    return sum;
}

std::vector<DraftSeries> splitByTimer(const WorkList& list, DraftSeries& series) {
    std::vector<Draft>& drafts = series.drafts;
    std::vector<Nanos> starts(drafts.size());
    std::ranges::transform(drafts, starts.begin(), &Draft::start);
    if (drafts.size() < 2 * kLeastFrames || steadyStepOf(starts) > 0) {
        return {};
    }
    std::map<std::uint64_t, std::vector<std::size_t>> kinds;
    for (std::size_t index = 0; index < drafts.size(); ++index) {
        kinds[signatureOf(list, drafts[index].work)].push_back(index);
    }
    std::erase_if(kinds, [&](const auto& kind) {
        return kind.second.size() < std::max(kLeastFrames, drafts.size() / 20);
    });
    std::size_t covered = 0;
    std::vector<Nanos> beats;
    for (const auto& [signature, members] : kinds) {
        std::vector<Nanos> own;
        for (const std::size_t index : members) {
            own.push_back(starts[index]);
        }
        const bool computes =
            std::ranges::any_of(drafts[members[0]].work, [&](WorkId id) { return list[id].isKernel; });
        beats.push_back(computes ? steadyStepOf(own) : 0);
        covered += members.size();
    }
    std::ranges::sort(beats);
    // Kinds that share a beat are the stages of one loop.
    const auto areStages = [](Nanos quicker, Nanos slower) { return slower < quicker + quicker / 8; };
    if (kinds.size() < 2 || 10 * covered < 9 * drafts.size() || beats.front() == 0 ||
        std::ranges::adjacent_find(beats, areStages) != beats.end()) {
        return {};
    }
    std::vector<DraftSeries> timers;
    for (const auto& [signature, members] : kinds) {
        DraftSeries& timer = timers.emplace_back(DraftSeries{series.name, {}, series.isFromRanges});
        for (const std::size_t index : members) {
            timer.drafts.push_back(std::move(drafts[index]));
        }
    }
    return timers;
}

}  // namespace slicescope::frames
