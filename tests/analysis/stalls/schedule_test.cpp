#include "analysis/features/stalls/savings/schedule.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace slicescope {
namespace {
namespace THIS_FILE {

double loadOf(const stalls::Task& task) {
    return task.engine == Engine::Upload || task.engine == Engine::Download ? 1 : task.share;
}

/// Steps through time, and starts whatever fits in the order of the tasks.
Nanos playPlainly(const stalls::Schedule& schedule, stalls::Remedies remedies) {
    const std::size_t count = schedule.tasks.size();
    std::vector<Nanos> starts(count, -1);
    std::vector<Nanos> ends(count, -1);
    const auto isReady = [&](std::size_t id, Nanos now) {
        return starts[id] < 0 && std::ranges::all_of(schedule.links, [&](const stalls::Link& link) {
                   const auto delay =
                       remedies[static_cast<std::size_t>(link.cause)] ? link.remediedDelay : link.delay;
                   const Nanos from = (link.isFromStart ? starts : ends)[link.from];
                   return link.to != id || !delay || (from >= 0 && from + *delay <= now);
               });
    };
    const auto loadOn = [&](Engine engine, Nanos now) {
        double load = 0;
        for (std::size_t id = 0; id < count; ++id) {
            load += schedule.tasks[id].engine == engine && ends[id] > now ? loadOf(schedule.tasks[id]) : 0;
        }
        return load;
    };
    for (Nanos now = 0; std::ranges::count(starts, -1) > 0; ++now) {
        std::set<Engine> blocked;
        for (std::size_t id = 0; id < count; ++id) {
            const stalls::Task& task = schedule.tasks[id];
            if (!isReady(id, now) || blocked.contains(task.engine)) {
                continue;
            }
            if (loadOn(task.engine, now) + loadOf(task) > 1) {
                blocked.insert(task.engine);
            } else {
                starts[id] = now;
                ends[id] = now + task.duration;
            }
        }
    }
    return std::ranges::max(ends);
}

TEST(Schedules, PlayAsAPlainClockPlaysThem) {
    for (std::uint32_t seed = 0; seed < 60; ++seed) {
        std::mt19937 random(seed);
        const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
        stalls::Schedule schedule;
        for (std::uint32_t id = 0; id < 16; ++id) {
            const auto engine = static_cast<Engine>(below(4));
            schedule.tasks.push_back(
                {1 + below(20), id, engine == Engine::Compute ? (1 + below(4)) / 4.0 : 0, engine});
            for (std::uint32_t link = id == 0 ? 0 : below(3); link > 0; --link) {
                schedule.links.push_back(
                    {below(id), id, 1 + below(9), below(2) == 0 ? HoldCause::Queue : HoldCause::None,
                     below(2) == 0 ? std::optional<Nanos>(1) : std::nullopt, below(4) == 0});
            }
        }
        std::ranges::stable_sort(schedule.links, {}, &stalls::Link::from);
        for (const auto remedies :
             {stalls::Remedies(), stalls::Remedies().set(static_cast<std::size_t>(HoldCause::Queue))}) {
            ASSERT_EQ(stalls::play(schedule, remedies), playPlainly(schedule, remedies)) << "seed " << seed;
        }
    }
}

TEST(Schedules, OpposedCopiesSlowEachOtherWhileTheyOverlap) {
    const stalls::Schedule schedule{{{100, 0, 0, Engine::Upload}, {40, 0, 0, Engine::Download}}, {}, 1.5};
    EXPECT_EQ(stalls::play(schedule, {}), 120);
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
