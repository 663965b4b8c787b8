#pragma once

#include <vector>

#include "collector/events/event_sink.h"

namespace slicescope::test {

/// Keeps events exactly as they arrive.
class CollectingSink final : public EventSink {
    template <class Event>
    using List = std::vector<Event>;
    EventKinds::Map<std::tuple, List> lists_;

public:
    void take(AnyEvent event) override {
        std::visit([&]<class Event>(const Event* one) { all<Event>().push_back(*one); }, event);
    }
    template <class Event>
    std::vector<Event>& all() {
        return std::get<List<Event>>(lists_);
    }

    std::vector<Kernel>& kernels = all<Kernel>();
    std::vector<Transfer>& transfers = all<Transfer>();
    std::vector<Call>& calls = all<Call>();
    std::vector<Range>& ranges = all<Range>();
    std::vector<Sync>& syncs = all<Sync>();
    std::vector<EventRecord>& records = all<EventRecord>();
    std::vector<Overhead>& overheads = all<Overhead>();
    std::vector<ContextSwitch>& switches = all<ContextSwitch>();
    std::vector<MemoryEvent>& memoryEvents = all<MemoryEvent>();
    std::vector<Sample>& samples = all<Sample>();
    std::vector<Job>& jobs = all<Job>();
};

}  // namespace slicescope::test
