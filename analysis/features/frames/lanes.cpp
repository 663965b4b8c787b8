#include "analysis/features/frames/lanes.h"

#include <map>
#include <set>

#include "analysis/features/frames/launch_frames.h"
#include "analysis/features/frames/pacing.h"

namespace slicescope::frames {
namespace {

/// Beyond this, threads come and go with requests, and none has a loop of its own.
constexpr std::size_t kMostLoopingThreads = 64;

struct ThreadUse {
    std::size_t work = 0;
    std::size_t kernels = 0;
    std::size_t waits = 0;
    std::set<StreamId> streams;
    bool sharesAStream = false;

    /// A helper works in another thread's stream, and leaves the waiting to that thread.
    bool mayLead() const { return kernels >= kLeastFrames && (waits >= kLeastFrames || !sharesAStream); }
};

using ThreadUses = std::map<ThreadId, ThreadUse>;

ThreadUses usesOf(const WorkList& list) {
    ThreadUses uses;
    std::pair<ThreadId, StreamId> latest{kNone, kNone};
    ThreadUse* use = nullptr;
    for (const WorkId id : list.inOrder()) {
        const Work work = list[id];
        if (std::exchange(latest, {work.thread(), work.stream}) != std::pair(work.thread(), work.stream)) {
            use = &uses[work.thread()];
            use->streams.insert(work.stream);
        }
        ++use->work;
        use->kernels += work.isKernel ? 1 : 0;
    }
    // What was launched before the trace began has no place in the order of issue.
    if (uses.contains(kNone) && 2 * uses[kNone].work < list.inOrder().size()) {
        uses.erase(kNone);
    }
    std::map<StreamId, int> users;
    for (const auto& [thread, one] : uses) {
        for (const StreamId stream : one.streams) {
            ++users[stream];
        }
    }
    for (auto& [thread, one] : uses) {
        one.sharesAStream = std::ranges::any_of(one.streams, [&](StreamId id) { return users[id] > 1; });
    }
    for (const Call& call : list.trace().host(list.gpuProcess().process()).calls()) {
        if (list.trace().kindOf(call) == CallKind::Sync && uses.contains(call.thread)) {
            ++uses[call.thread].waits;
        }
    }
    return uses;
}

/// Each group of threads is sorted, and no thread is in two.
std::vector<Lane> lanesOf(const WorkList& list, const std::vector<std::vector<ThreadId>>& groups) {
    std::vector<Lane> lanes(groups.size());
    // The last is for work whose launch is not in the trace.
    std::vector<Lane*> byThread(list.trace().catalog().threads().size() + 1);
    const auto laneOf = [&](ThreadId thread) -> Lane*& {
        return byThread[std::min<std::size_t>(thread, byThread.size() - 1)];
    };
    for (std::size_t index = 0; index < groups.size(); ++index) {
        lanes[index].threads = groups[index];
        for (const ThreadId thread : groups[index]) {
            laneOf(thread) = &lanes[index];
        }
    }
    for (const WorkId id : list.inOrder()) {
        if (Lane* lane = laneOf(list[id].thread())) {
            lane->work.push_back(id);
        }
    }
    for (const Call& call : list.trace().host(list.gpuProcess().process()).calls()) {
        if (list.trace().kindOf(call) == CallKind::Sync && laneOf(call.thread) != nullptr) {
            laneOf(call.thread)->waits.push_back(spanOf(call));
        }
    }
    return lanes;
}

bool shareAStream(const ThreadUse& a, const ThreadUse& b) {
    return std::ranges::any_of(a.streams, [&](StreamId stream) { return b.streams.contains(stream); });
}

/// A thread with a loop of its own.
struct Leader {
    ThreadId thread = 0;
    /// The times at which it launched.
    std::vector<Nanos> launches;
    std::vector<Span> frames;
    /// That of a usual frame.
    std::uint64_t signature = 0;
};

std::optional<Leader> leaderOf(const WorkList& list, const Lane& lane) {
    const std::vector<DraftSeries> loops = draftFromLaunches(list, lane);
    if (loops.empty()) {
        return std::nullopt;
    }
    const std::vector<Draft>& drafts = loops.front().drafts;
    Leader leader{.thread = lane.threads.front(),
                  .signature = signatureOf(list, drafts[drafts.size() / 2].work)};
    for (const WorkId id : lane.work) {
        leader.launches.push_back(list[id].issued());
    }
    for (const Draft& draft : drafts) {
        leader.frames.push_back({draft.start, list[draft.work.back()].span.end});
    }
    return leader;
}

bool isPaced(std::span<const Span> frames) { return findPace({&frames, 1}).isPaced == true; }

/// The threads of a pool run one loop by turns. Threads that run at once, or that each keep to a clock of
/// their own, have a loop each.
bool formAPool(std::span<const Leader* const> alike) {
    std::vector<Span> frames;
    for (const Leader* leader : alike) {
        frames.insert(frames.end(), leader->frames.begin(), leader->frames.end());
    }
    std::ranges::sort(frames, {}, &Span::start);
    std::size_t overlaps = 0;
    for (std::size_t index = 1; index < frames.size(); ++index) {
        overlaps += frames[index].start < frames[index - 1].end ? 1 : 0;
    }
    return alike.size() > 1 && 10 * overlaps <= frames.size() &&
           (isPaced(frames) ||
            std::ranges::none_of(alike, [](const Leader* one) { return isPaced(one->frames); }));
}

/// Whether each has one turn in each iteration of the other.
bool takeTurns(const Leader& a, const Leader& b) {
    const auto [fewer, more] = std::minmax({a.frames.size(), b.frames.size()});
    std::size_t turns = 0;
    auto next = b.launches.begin();
    for (const Nanos launch : a.launches) {
        const auto passed = std::lower_bound(next, b.launches.end(), launch);
        turns += std::exchange(next, passed) != passed ? 1 : 0;
    }
    const std::size_t slack = 2 + fewer / 8;
    return more <= fewer + slack && turns <= more + slack && turns + slack >= fewer && 2 * turns >= fewer;
}

/// Empty if all threads make one lane.
std::vector<std::vector<ThreadId>> groupLeaders(const WorkList& list, const ThreadUses& uses) {
    std::vector<std::vector<ThreadId>> alone;
    for (const auto& [thread, use] : uses) {
        if (use.mayLead()) {
            alone.push_back({thread});
        }
    }
    if (alone.size() < 2 || alone.size() > kMostLoopingThreads) {
        return {};
    }
    std::vector<Leader> leaders;
    for (const Lane& lane : lanesOf(list, alone)) {
        if (std::optional<Leader> leader = leaderOf(list, lane)) {
            leaders.push_back(std::move(*leader));
        }
    }
    std::map<std::uint64_t, std::vector<const Leader*>> alike;
    for (const Leader& leader : leaders) {
        alike[leader.signature].push_back(&leader);
    }
    std::erase_if(alike, [](const auto& entry) { return !formAPool(entry.second); });
    std::vector<const Leader*> firsts;
    std::vector<std::vector<ThreadId>> groups;
    for (const Leader& leader : leaders) {
        const auto partner = std::ranges::find_if(firsts, [&](const Leader* other) {
            const ThreadUse& own = uses.at(leader.thread);
            const ThreadUse& others = uses.at(other->thread);
            const bool mayHelp =
                shareAStream(own, others) || std::min(own.waits, others.waits) < kLeastFrames;
            return (other->signature == leader.signature && alike.contains(leader.signature)) ||
                   (mayHelp && takeTurns(leader, *other));
        });
        if (partner != firsts.end()) {
            groups[partner - firsts.begin()].push_back(leader.thread);
        } else {
            groups.push_back({leader.thread});
            firsts.push_back(&leader);
        }
    }
    // The threads that had too few turns to show a loop belong to the pool too.
    return groups.size() == 1 && !alike.empty() ? std::vector<std::vector<ThreadId>>() : groups;
}

}  // namespace

std::vector<Lane> findLanes(const WorkList& list) {
    const ThreadUses uses = usesOf(list);
    std::vector<std::vector<ThreadId>> groups = groupLeaders(list, uses);
    const std::vector<std::vector<ThreadId>> leaders = groups;
    const bool computes = !list.gpuProcess().kernels().empty();
    std::vector<ThreadId> rest;
    for (const auto& [thread, use] : uses) {
        const auto holds = [&](auto predicate) {
            return std::ranges::find_if(
                leaders, [&](const auto& group) { return std::ranges::any_of(group, predicate); });
        };
        // A thread that only copies, in streams of its own, keeps no step with the loop that it feeds.
        if (holds([id = thread](ThreadId leader) { return leader == id; }) != leaders.end() ||
            (computes && use.kernels == 0 && !use.sharesAStream)) {
            continue;
        }
        const auto helped =
            holds([&, &own = use](ThreadId leader) { return shareAStream(own, uses.at(leader)); });
        (helped != leaders.end() ? groups[helped - leaders.begin()] : rest).push_back(thread);
    }
    if (!rest.empty()) {
        groups.push_back(std::move(rest));
    }
    for (std::vector<ThreadId>& group : groups) {
        std::ranges::sort(group);
    }
    return lanesOf(list, groups);
}

Lane wholeLane(const WorkList& list) {
    std::vector<ThreadId> threads;
    for (const auto& [thread, use] : usesOf(list)) {
        threads.push_back(thread);
    }
    return std::move(lanesOf(list, {threads}).front());
}

}  // namespace slicescope::frames
