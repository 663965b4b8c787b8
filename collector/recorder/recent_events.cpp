#include "collector/recorder/recent_events.h"

#include <algorithm>
#include <utility>

#include "collector/base/monotonic_clock.h"

namespace slicescope {
namespace {

/// What is not work is kept for this long after the last work, which may take as long to arrive.
constexpr Nanos kAfterWork = 1'000'000'000;

template <class Event>
constexpr bool kIsWork = Descriptor<Event>::traits.isWork;

/// 0 if it has none.
template <class Event>
Nanos endOrZero(const Event& event) {
    if constexpr (Timed<Event>) {
        return endOf(event);
    } else {
        return 0;
    }
}

template <class Tuple, class Function>
void forEachList(Tuple& lists, Function function) {
    std::apply([&](auto&... list) { (function(list), ...); }, lists);
}

}  // namespace

void RecentEvents::flush() {
    // One wrong time in the far future would otherwise push out all the rest.
    const Nanos now = monotonicNow();
    bool isEmpty = true;
    bool hasWork = false;
    Nanos last = 0;
    forEachList(open_.events, [&]<class Event>(std::vector<Event>& list) {
        const bool isWork = kIsWork<Event> || end_ == EndsWith::NewestEvent;
        list.shrink_to_fit();
        isEmpty &= list.empty();
        hasWork |= isWork && !list.empty();
        for (const Event& event : list) {
            const Nanos end = std::min(endOrZero(event), now);
            last = std::max(last, end);
            newest_ = isWork ? std::max(newest_, end) : newest_;
        }
    });
    if (!isEmpty) {
        open_.newest = std::max(newest_, last);
        open_.idleUntil = hasWork ? 0 : last;
        closed_.push_back(std::make_shared<const Batch>(std::exchange(open_, {})));
    }
    // These belong neither to the last work nor to any that is still to come.
    std::erase_if(closed_, [&](const std::shared_ptr<const Batch>& batch) {
        return batch->idleUntil > newest_ + kAfterWork && batch->idleUntil < last - stretch_ - kAfterWork;
    });
    while (!closed_.empty() && closed_.front()->newest < newest_ - stretch_) {
        for (const MemoryEvent& event : std::get<std::vector<MemoryEvent>>(closed_.front()->events)) {
            forgotten_.follow(event);
        }
        for (const DeviceMemory& event : std::get<std::vector<DeviceMemory>>(closed_.front()->events)) {
            forgottenOnDevice_.follow(event);
        }
        closed_.pop_front();
    }
}

RecentEvents::Snapshot RecentEvents::snapshot() {
    flush();
    return {catalog().copy(),   {closed_.begin(), closed_.end()},
            newest_ - stretch_, newest_ + kAfterWork,
            forgotten_,         forgottenOnDevice_};
}

void RecentEvents::Snapshot::moveInto(EventSink& sink) {
    sink.catalog() = std::move(catalog);
    for (const std::shared_ptr<const Batch>& batch : batches) {
        for (const MemoryEvent& event : std::get<std::vector<MemoryEvent>>(batch->events)) {
            if (event.end < from) {
                allocations.follow(event);
            }
        }
        for (const DeviceMemory& event : std::get<std::vector<DeviceMemory>>(batch->events)) {
            if (event.time < from) {
                onDevice.follow(event);
            }
        }
    }
    for (const DeviceMemory& event : onDevice.asOf(from)) {
        sink.add(event);
    }
    for (MemoryEvent event : allocations.asOf(from)) {
        // Its call is forgotten.
        event.correlation = 0;
        sink.add(event);
    }
    for (const std::shared_ptr<const Batch>& batch : batches) {
        forEachList(batch->events, [&]<class Event>(const std::vector<Event>& list) {
            for (const Event& event : list) {
                if (endOrZero(event) == 0 ||
                    (endOrZero(event) >= from && (kIsWork<Event> || endOrZero(event) <= to))) {
                    sink.add(event);
                }
            }
        });
    }
}

}  // namespace slicescope
