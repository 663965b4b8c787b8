#include <cmath>
#include <numeric>
#include <queue>
#include <set>

#include "analysis/features/what_if/model/graph.h"
#include "collector/base/progress.h"

namespace slicescope::what_if {
namespace {

template <class Entry>
using LeastFirst = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

/// All that run on an engine advance at one rate, so a single count of progress tells when each ends.
struct EngineState {
    LeastFirst<std::pair<Nanos, TaskId>> waiting;
    /// By the progress at which each ends.
    LeastFirst<std::pair<double, TaskId>> running;
    double used = 0;
    double progress = 0;
    double rate = 0;
    Nanos since = 0;
    Nanos away = 0;
    TaskId lastEnded = kNone;
};

struct UserState {
    std::array<EngineState, 3> engines;
    Nanos wakeAt = kAllTime.end;
    bool wantsTurn = false;
    bool isStirred = false;
};

struct Turns {
    std::set<std::uint32_t> wanting;
    std::uint32_t holder = kNone;
    /// When the holder's slice began, which during a switch is still to come.
    Nanos grantedAt = kAllTime.start;
    std::optional<Nanos> idleSince;
    std::optional<Nanos> sliceEnd;
    Nanos wakeAt = kAllTime.end;
    bool isRunning = false;
};

/// Turns that are far too many to play are made longer, all alike, which keeps each tenant's share.
Nanos stretchOf(const Times& times) {
    constexpr double kMostTurns = 500'000;
    Nanos shortest = kEndlessSlice;
    for (const Nanos slice : times.slices) {
        shortest = slice != kOwnGpu ? std::min(shortest, slice) : shortest;
    }
    const double work =
        std::accumulate(times.durations.values().begin(), times.durations.values().end(), 0.0,
                        [](double sum, Nanos duration) { return sum + static_cast<double>(duration); });
    return 1 + static_cast<Nanos>(work / static_cast<double>(shortest) / kMostTurns);
}

class Player {
public:
    Player(const Graph& graph, const Times& times, TaskRange only)
        : graph_(graph),
          times_(times),
          only_{only.first, std::min(only.end, static_cast<TaskId>(graph.tasks.size()))},
          stretch_(stretchOf(times)),
          schedule_{{only_.first, only_.end, {kAllTime.start, kAllTime.start}},
                    {only_.first, only_.end},
                    {only_.first, only_.end, kNone}},
          unmet_(only_.first, only_.end),
          users_(graph.users.size()),
          usersOf_(graph.tenants.size()),
          wanted_(graph.tenants.size()),
          turns_(graph.tenants.size()),
          ticks_(graph.clocks.size()) {
        for (std::uint32_t user = 0; user < graph.users.size(); ++user) {
            usersOf_[graph.users[user].tenant].push_back(user);
        }
        for (TaskId id = only_.first; id < only_.end; ++id) {
            for (LinkId link = graph.tasks[id].firstLink; link < graph.endOfLinksTo(id); ++link) {
                unmet_[id] += times.delays[link] != kUnlinked ? 1 : 0;
            }
            if (unmet_[id] == 0) {
                schedule_.spans[id].start = graph.tasks[id].rank;
                freed_.push_back(id);
            }
        }
    }

    Schedule run() && {
        passOnFreed();
        while (!agenda_.empty()) {
            checkCancelled();
            now_ = agenda_.top().time;
            // Work that becomes ready at one instant competes by rank, so nothing starts before all is in.
            while (!agenda_.empty() && agenda_.top().time <= now_) {
                const Event event = agenda_.top();
                agenda_.pop();
                handle(event);
                passOnFreed();
            }
            serveStirred();
            passOnFreed();
        }
        return std::move(schedule_);
    }

private:
    enum class About : std::uint8_t { Task, User, Gpu };
    struct Event {
        Nanos time = 0;
        std::uint32_t id = 0;
        About about = About::Task;

        bool operator>(const Event& other) const { return time > other.time; }
    };

    EngineState& engineOf(const Task& task) {
        return users_[task.user].engines.at(static_cast<std::size_t>(task.engine));
    }
    bool takesTurns(std::uint32_t tenant) const { return times_.slices[tenant] != kOwnGpu; }

    void release(TaskId id, bool atStart) {
        const Nanos time = atStart ? schedule_.spans[id].start : schedule_.spans[id].end;
        for (std::uint32_t index = graph_.firstOutgoing[id]; index < graph_.firstOutgoing[id + 1]; ++index) {
            const LinkId number = graph_.outgoing[index];
            if (const Link& link = graph_.links[number];
                link.isFromStart == atStart && times_.delays[number] != kUnlinked) {
                Nanos& start = schedule_.spans[link.to].start;
                start = std::max(start, time + times_.delays[number]);
                if (--unmet_[link.to] == 0) {
                    freed_.push_back(link.to);
                }
            }
        }
    }

    Nanos awaitTick(const Tick& tick, Nanos ready) {
        const Clock& clock = graph_.clocks[tick.clock];
        Nanos& time = ticks_[tick.clock] += tick.step;
        // A clock's own jitter makes nobody miss it.
        if (const Nanos late = ready - time; late > clock.beat / 16 && clock.beat > 0) {
            time += (late / clock.beat + (clock.waitsForNext ? 1 : 0)) * clock.beat;
        }
        return std::max(ready, time);
    }

    /// An instant needs no engine, so its time is known ahead of the agenda.
    void passOnFreed() {
        while (!freed_.empty()) {
            const TaskId id = freed_.back();
            freed_.pop_back();
            const Task& task = graph_.tasks[id];
            Span& span = schedule_.spans[id];
            span.start = task.tick != kNone ? awaitTick(graph_.ticks[task.tick], span.start) : span.start;
            if (task.user != kNone && times_.durations[id] > 0) {
                agenda_.push({span.start, id, About::Task});
            } else {
                span.end = span.start;
                release(id, true);
                release(id, false);
            }
        }
    }

    /// Brings its engines up to now, ahead of a change in their rates.
    void stir(std::uint32_t id) {
        UserState& user = users_[id];
        if (std::exchange(user.isStirred, true)) {
            return;
        }
        stirred_.push_back(id);
        for (EngineState& engine : user.engines) {
            const Nanos passed = now_ - std::exchange(engine.since, now_);
            if (engine.running.empty()) {
                continue;
            }
            engine.progress += static_cast<double>(passed) * engine.rate;
            engine.away += engine.rate == 0 ? passed : 0;
            for (;
                 !engine.running.empty() && engine.running.top().first < engine.progress * (1 + 1e-13) + 0.01;
                 engine.running.pop()) {
                const TaskId ended = engine.lastEnded = engine.running.top().second;
                engine.used -= graph_.tasks[ended].share;
                schedule_.spans[ended].end = now_;
                schedule_.away[ended] += engine.away;
                release(ended, false);
            }
            if (engine.running.empty()) {
                engine.used = engine.progress = 0;
            }
        }
    }

    void handle(const Event& event) {
        if (event.about == About::Task) {
            const Task& task = graph_.tasks[event.id];
            stir(task.user);
            engineOf(task).waiting.emplace(task.rank, event.id);
        } else if (event.about == About::User && users_[event.id].wakeAt == event.time) {
            users_[event.id].wakeAt = kAllTime.end;
            stir(event.id);
        } else if (event.about == About::Gpu && turns_[event.id].wakeAt == event.time) {
            turns_[event.id].wakeAt = kAllTime.end;
            disputed_.push_back(event.id);
        }
    }

    void admit(EngineState& engine) {
        constexpr double kWhole = 1.001;
        for (; !engine.waiting.empty(); engine.waiting.pop()) {
            const TaskId id = engine.waiting.top().second;
            const Task& task = graph_.tasks[id];
            if (!task.joinsIn && task.share > 0 && engine.used + task.share > kWhole) {
                return;
            }
            engine.used += task.share;
            engine.running.emplace(engine.progress + static_cast<double>(times_.durations[id]), id);
            schedule_.after[id] = schedule_.spans[id].start < now_ ? engine.lastEnded : kNone;
            schedule_.spans[id].start = now_;
            schedule_.away[id] = -engine.away;
            release(id, true);
        }
    }

    void noteDemand(std::uint32_t id) {
        UserState& user = users_[id];
        const std::uint32_t tenant = graph_.users[id].tenant;
        if (const bool wants = !user.engines.back().running.empty();
            takesTurns(tenant) && std::exchange(user.wantsTurn, wants) != wants) {
            std::set<std::uint32_t>& wanting = turns_[graph_.tenants[tenant].gpu].wanting;
            wanted_[tenant] += wants ? 1 : -1;
            if (wanted_[tenant] > 0) {
                wanting.insert(tenant);
            } else {
                wanting.erase(tenant);
            }
            disputed_.push_back(graph_.tenants[tenant].gpu);
        }
    }

    void setRunning(Turns& turns, bool isRunning) {
        if (std::exchange(turns.isRunning, isRunning) != isRunning) {
            for (const std::uint32_t user : usersOf_[turns.holder]) {
                stir(user);
            }
        }
    }

    /// When the holder has to give way to a tenant that is waiting.
    Nanos endOfTurn(Turns& turns) const {
        if (!turns.sliceEnd) {
            // With nobody waiting, it was granted one slice after another.
            const Nanos slice = std::min(times_.slices[turns.holder], kEndlessSlice / stretch_) * stretch_;
            turns.sliceEnd =
                turns.grantedAt + std::max<Nanos>(1, (now_ - turns.grantedAt + slice - 1) / slice) * slice;
        }
        return turns.idleSince ? std::min(*turns.sliceEnd, *turns.idleSince + kLinger) : *turns.sliceEnd;
    }

    /// Returns when to look again.
    Nanos arbitrate(Turns& turns) {
        if (turns.holder == kNone) {
            turns.holder = *turns.wanting.begin();
            turns.grantedAt = now_;
        }
        if (now_ < turns.grantedAt) {
            return turns.grantedAt;
        }
        setRunning(turns, true);
        if (!turns.wanting.contains(turns.holder)) {
            turns.idleSince = turns.idleSince.value_or(now_);
        } else if (const auto since = std::exchange(turns.idleSince, {}); since && now_ > *since + kLinger) {
            turns.grantedAt = now_;
        }
        const auto later = turns.wanting.upper_bound(turns.holder);
        const auto next = later != turns.wanting.end() ? later : turns.wanting.begin();
        if (turns.wanting.empty() || *next == turns.holder) {
            return kAllTime.end;
        }
        if (const Nanos end = endOfTurn(turns); now_ < end) {
            return end;
        }
        setRunning(turns, false);
        const bool holderWasCut = !turns.idleSince;
        turns.holder = *next;
        turns.idleSince = turns.sliceEnd = std::nullopt;
        return turns.grantedAt = now_ + graph_.tenants[*next].deadTime * (holderWasCut ? stretch_ : 1);
    }

    void setRates(std::uint32_t id) {
        UserState& user = users_[id];
        const std::uint32_t tenant = graph_.users[id].tenant;
        const Turns& turns = turns_[graph_.tenants[tenant].gpu];
        const bool hasGpu = !takesTurns(tenant) || (turns.holder == tenant && turns.isRunning);
        const bool isDuplex = !user.engines[0].running.empty() && !user.engines[1].running.empty();
        const double copying = isDuplex ? 1 / graph_.users[id].duplexSlowdown : 1;
        Nanos next = kAllTime.end;
        for (EngineState& engine : user.engines) {
            engine.rate = (&engine != &user.engines.back() ? copying
                           : hasGpu                        ? 1
                                                           : 0) /
                          std::max(1.0, engine.used);
            if (!engine.running.empty() && engine.rate > 0) {
                const double left = (engine.running.top().first - engine.progress) / engine.rate;
                next = std::min(next, now_ + std::max<Nanos>(1, std::llround(std::ceil(left - 0.005))));
            }
        }
        user.isStirred = false;
        wake(user.wakeAt, {next, id, About::User});
    }

    void wake(Nanos& wakeAt, const Event& event) {
        if (std::exchange(wakeAt, event.time) != event.time && event.time != kAllTime.end) {
            agenda_.push(event);
        }
    }

    void serveStirred() {
        std::size_t served = 0;
        // A switch stirs more users.
        while (served < stirred_.size() || !disputed_.empty()) {
            for (; served < stirred_.size(); ++served) {
                for (EngineState& engine : users_[stirred_[served]].engines) {
                    admit(engine);
                }
                noteDemand(stirred_[served]);
            }
            for (const std::uint32_t gpu : disputed_) {
                wake(turns_[gpu].wakeAt, {arbitrate(turns_[gpu]), gpu, About::Gpu});
            }
            disputed_.clear();
        }
        for (const std::uint32_t user : stirred_) {
            setRates(user);
        }
        stirred_.clear();
    }

    const Graph& graph_;
    const Times& times_;
    const TaskRange only_;
    const Nanos stretch_;
    Schedule schedule_;
    IdArray<std::uint32_t> unmet_;
    std::vector<TaskId> freed_;
    LeastFirst<Event> agenda_;
    Nanos now_ = kAllTime.start;
    std::vector<UserState> users_;
    std::vector<std::uint32_t> stirred_;
    /// By tenant: its users, and how many of them have work.
    std::vector<std::vector<std::uint32_t>> usersOf_;
    std::vector<int> wanted_;
    /// By GPU, of which there are no more than tenants.
    std::vector<Turns> turns_;
    std::vector<std::uint32_t> disputed_;
    /// By clock: its latest.
    std::vector<Nanos> ticks_;
};

}  // namespace

void Graph::index() {
    firstOutgoing.assign(tasks.size() + 1, 0);
    for (const Link& link : links) {
        ++firstOutgoing[link.from + 1];
    }
    std::partial_sum(firstOutgoing.begin(), firstOutgoing.end(), firstOutgoing.begin());
    std::vector<std::uint32_t> next = firstOutgoing;
    outgoing.resize(links.size());
    for (LinkId id = 0; id < links.size(); ++id) {
        outgoing[next[links[id].from]++] = id;
    }
}

Schedule play(const Graph& graph, const Times& times, TaskRange only) {
    return Player(graph, times, only).run();
}

}  // namespace slicescope::what_if
