#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analysis/features/what_if/model/graph.h"

namespace slicescope::what_if {
namespace {
namespace THIS_FILE {

struct Made {
    Graph graph{.users = {{}}, .tenants = {{}}};
    Times times{.slices = {kOwnGpu}};

    void add(Task task, Nanos duration) {
        task.firstLink = static_cast<LinkId>(graph.links.size());
        graph.tasks.push_back(task);
        times.durations.append(duration);
    }
    void after(TaskId from, Nanos delay, bool isFromStart = false) {
        graph.links.push_back({from, static_cast<TaskId>(graph.tasks.size() - 1), isFromStart});
        times.delays.append(delay);
    }
    std::vector<Span> played() {
        graph.index();
        return play(graph, times).spans.values();
    }
};

/// Steps through time, and starts whatever fits in the order of the tasks.
std::vector<Span> playPlainly(const Made& made) {
    const Graph& graph = made.graph;
    std::vector<Span> spans(graph.tasks.size(), {-1, -1});
    const auto isReady = [&](TaskId id, Nanos now) {
        bool isLinked = false;
        for (LinkId link = graph.tasks[id].firstLink; link < graph.endOfLinksTo(id); ++link) {
            const Span from = spans[graph.links[link].from];
            const Nanos delay = made.times.delays[link];
            isLinked |= delay != kUnlinked;
            if (delay != kUnlinked &&
                (from.start < 0 || (graph.links[link].isFromStart ? from.start : from.end) + delay > now)) {
                return false;
            }
        }
        return spans[id].start < 0 && (isLinked || now >= graph.tasks[id].rank);
    };
    const auto loadOn = [&](Engine engine, Nanos now) {
        double load = 0;
        for (TaskId id = 0; id < spans.size(); ++id) {
            load += graph.tasks[id].engine == engine && spans[id].end > now ? graph.tasks[id].share : 0;
        }
        return load;
    };
    for (Nanos now = 0; std::ranges::count(spans, -1, &Span::start) > 0; ++now) {
        std::set<Engine> blocked;
        for (TaskId id = 0; id < spans.size(); ++id) {
            const Task& task = graph.tasks[id];
            if (!isReady(id, now)) {
                continue;
            }
            if (task.user != kNone &&
                (blocked.contains(task.engine) || loadOn(task.engine, now) + task.share > 1)) {
                blocked.insert(task.engine);
            } else {
                spans[id] = {now, now + made.times.durations[id]};
            }
        }
    }
    return spans;
}

TEST(Player, AgreesWithAPlainClock) {
    for (std::uint32_t seed = 0; seed < 100; ++seed) {
        std::mt19937 random(seed);
        const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
        Made made;
        for (std::uint32_t id = 0; id < 24; ++id) {
            const auto engine = static_cast<Engine>(below(3));
            const float share = engine == Engine::Compute ? static_cast<float>(1 + below(4)) / 4 : 1;
            const bool isWork = below(4) > 0;
            made.add(
                isWork ? Task{.rank = id, .user = 0, .share = share, .engine = engine} : Task{.rank = id},
                isWork ? 1 + below(20) : 0);
            for (std::uint32_t link = id == 0 ? 0 : below(3); link > 0; --link) {
                made.after(below(id), below(6) == 0 ? kUnlinked : 1 + below(9), below(4) == 0);
            }
        }
        ASSERT_EQ(made.played(), playPlainly(made)) << "seed " << seed;
    }
}

TEST(Player, OpposedCopiesAndCrowdedKernelsSlowEachOtherWhileTheyOverlap) {
    Made made;
    made.graph.users[0].duplexSlowdown = 1.5;
    made.add({.user = 0, .share = 1, .engine = Engine::Upload}, 100);
    made.add({.user = 0, .share = 1, .engine = Engine::Download}, 40);
    made.add({.user = 0, .share = 1}, 100);
    made.add({.rank = 20, .user = 0, .share = 1, .joinsIn = true}, 30);
    EXPECT_EQ(made.played(), (std::vector<Span>{{0, 120}, {0, 60}, {0, 130}, {20, 80}}));
}

TEST(Player, TenantsTakeTurnsAndAnIdleOneGivesWayAtOnce) {
    Made made{{.users = {{0}, {1}}, .tenants = {{0, 100'000}, {0, 100'000}}},
              {.slices = {1'000'000, 1'000'000}}};
    made.add({.user = 0, .share = 1}, 5'000'000);
    made.add({.rank = 2'500'000, .user = 1, .share = 1}, 300'000);
    // The first is in its third slice by then.
    EXPECT_EQ(made.played(), (std::vector<Span>{{0, 5'500'000 + kLinger}, {2'500'000, 3'400'000}}));
}

TEST(Player, ALateLoopTakesTheLatestInputOrWaitsForTheNext) {
    for (const auto& [waitsForNext, starts] :
         {std::pair{false, std::vector<Nanos>{0, 250, 300}}, {true, {0, 300, 400}}}) {
        Made made;
        made.graph.clocks = {{100, waitsForNext}};
        made.graph.ticks = {{0, 0}, {0, 100}, {0, 100}};
        made.add({.tick = 0}, 0);
        made.add({.tick = 1}, 0);
        made.after(0, 250);
        made.add({.tick = 2}, 0);
        made.after(1, 10);
        EXPECT_TRUE(std::ranges::equal(made.played(), starts, {}, &Span::start)) << waitsForNext;
    }
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::what_if
