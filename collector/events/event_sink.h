#pragma once

#include "collector/base/error.h"
#include "collector/events/catalog.h"
#include "collector/events/events.h"

namespace slicescope {

/// A sink has run out of space. It has kept what it could, and ignores whatever else it is given.
class StorageFull : public Error {
public:
    using Error::Error;
};

/// The seam between whatever produces events and whatever keeps them. Events may come in any order
/// and with unusable times, but their ids must be those of catalog().
class EventSink {
public:
    EventSink() = default;
    EventSink(const EventSink&) = delete;
    EventSink& operator=(const EventSink&) = delete;
    virtual ~EventSink() = default;

    Catalog& catalog() { return catalog_; }

    virtual void add(const Kernel& kernel) = 0;
    virtual void add(const Transfer& transfer) = 0;
    virtual void add(const Call& call) = 0;
    virtual void add(const Range& range) = 0;
    virtual void add(const Sync& sync) = 0;
    virtual void add(const EventRecord& record) = 0;
    virtual void add(const Overhead& overhead) = 0;
    virtual void add(const ContextSwitch& contextSwitch) = 0;
    virtual void add(const MemoryEvent& event) = 0;
    virtual void add(const Sample& sample) = 0;
    virtual void add(const Job& job) = 0;

    /// Asks that all events so far survive the death of this process.
    virtual void flush() {}

private:
    Catalog catalog_;
};

}  // namespace slicescope
