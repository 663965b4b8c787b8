#pragma once

#include <vector>

#include "analysis/features/stalls/streams/engines.h"
#include "analysis/features/what_if/model/id_array.h"
#include "analysis/model/span.h"

// What waits for what, and for which part of a GPU. Nothing here knows of traces.
namespace slicescope::what_if {

/// Indices into Graph::tasks and Graph::links.
using TaskId = std::uint32_t;
using LinkId = std::uint32_t;

/// A piece of GPU work, or an instant on the host.
struct Task {
    /// Of those that wait for one engine, the lowest goes first. A task with no link to it starts then.
    Nanos rank = 0;
    /// The first of the links to it, which reach up to the next task's.
    LinkId firstLink = 0;
    /// An index into Graph::users; kNone on the host.
    std::uint32_t user = kNone;
    /// An index into Graph::ticks, if it waits for a clock.
    std::uint32_t tick = kNone;
    /// How much of its engine it takes, up to 1.
    float share = 0;
    /// Never Any. Only Compute takes turns with other tenants.
    Engine engine = Engine::Compute;
    /// It starts even on an engine that is full, and all that run there slow down.
    bool joinsIn = false;
};

/// A task starts no sooner than some delay after an earlier one has ended.
struct Link {
    TaskId from = 0;
    TaskId to = 0;
    /// It counts from the other's start instead.
    bool isFromStart = false;
};

/// One process on one GPU, with engines of its own.
struct User {
    /// An index into Graph::tenants. The clients of MPS have one between them.
    std::uint32_t tenant = 0;
    /// How many times as long a copy takes beside one in the other direction.
    double duplexSlowdown = 1;
};

/// What takes turns on a GPU.
struct Tenant {
    /// Numbered from 0 within the graph.
    std::uint32_t gpu = 0;
    /// The time in which nothing runs while the GPU turns to this tenant.
    Nanos deadTime = 0;
};

/// A loop's clock. Its ticks come in order.
struct Clock {
    Nanos beat = 0;
    /// A loop that is late waits for the next tick. Otherwise it takes the latest input at once.
    bool waitsForNext = false;
};

struct Tick {
    std::uint32_t clock = 0;
    /// From the clock's tick before, or for its first, the time itself.
    Nanos step = 0;
};

struct Graph {
    std::vector<Task> tasks;
    std::vector<Link> links;
    std::vector<User> users;
    std::vector<Tenant> tenants;
    std::vector<Clock> clocks;
    std::vector<Tick> ticks;
    /// The links from each task, as index() leaves them.
    std::vector<LinkId> outgoing;
    std::vector<std::uint32_t> firstOutgoing;

    /// Call it once all tasks and links are in.
    void index();
    LinkId endOfLinksTo(TaskId task) const {
        return task + 1 < tasks.size() ? tasks[task + 1].firstLink : static_cast<LinkId>(links.size());
    }
};

/// As a delay: the link is not there.
inline constexpr Nanos kUnlinked = -1;
/// As a slice: the tenant has a GPU to itself.
inline constexpr Nanos kOwnGpu = 0;
/// As a slice: the tenant keeps the GPU until it runs out of work.
inline constexpr Nanos kEndlessSlice = Nanos{1} << 55;
/// For how long a tenant with no work keeps the GPU.
inline constexpr Nanos kLinger = 8000;

/// The part of a slice in which the tenant's work runs. Half of a switch's dead time lies within the stays.
inline Nanos runningPartOf(Nanos slice, const Tenant& tenant) {
    return std::max(slice - tenant.deadTime / 2, slice / 8 + 1);
}

/// All that a change can alter.
struct Times {
    /// By task: how long it takes with its engine to itself.
    IdArray<Nanos> durations;
    /// By link.
    IdArray<Nanos> delays;
    /// By tenant: for how long it runs at a turn.
    std::vector<Nanos> slices;
};

/// When each task ran.
struct Schedule {
    IdArray<Span> spans;
    /// The part of each span in which another tenant had the GPU.
    IdArray<Nanos> away;
    /// The task whose end made room on its engine, or kNone if it did not wait for any.
    IdArray<TaskId> after;
};

/// A stretch of tasks to which no link leads from outside.
struct TaskRange {
    TaskId first = 0;
    TaskId end = kNone;
};

/// Starts each task as soon as its links, its clock and its engine allow. Tenants that have work take turns
/// in the order of their numbers. The schedule has just the tasks of the range.
Schedule play(const Graph& graph, const Times& times, TaskRange only = {});

}  // namespace slicescope::what_if
