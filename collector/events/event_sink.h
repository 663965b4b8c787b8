#pragma once

#include <memory>
#include <set>
#include <variant>

#include "collector/base/error.h"
#include "collector/events/catalog.h"
#include "collector/events/events.h"

namespace slicescope {

/// A sink has run out of space. It has kept what it could, and ignores whatever else it is given.
class StorageFull : public Error {
public:
    using Error::Error;
};

template <class Event>
using EventPointer = const Event*;
/// An event of any kind, which lives only as long as the call that passes it.
using AnyEvent = EventKinds::Map<std::variant, EventPointer>;

class CatalogCopier;
class IdHolder;

/// The seam between whatever produces events and whatever keeps them. Events may come in any order
/// and with unusable times, but their ids must be those of catalog().
class EventSink {
public:
    EventSink(const EventSink&) = delete;
    EventSink& operator=(const EventSink&) = delete;
    virtual ~EventSink() = default;

    Catalog& catalog() { return *catalog_; }

    template <EventKind Event>
    void add(const Event& event) {
        take(&event);
    }
    virtual void take(AnyEvent event) = 0;

    /// Asks that all events so far survive the death of this process.
    virtual void flush() {}

protected:
    EventSink() = default;
    /// For a sink that passes events on: all of a chain use one catalog.
    static void shareCatalog(const EventSink& owner, EventSink& user) { user.catalog_ = owner.catalog_; }

    /// Only then may it replace its catalog, in flush(), and have the holders renumber.
    bool ownsCatalog() const { return catalog_.use_count() == 1; }
    const std::set<IdHolder*>& holders() const { return *holders_; }

private:
    friend class IdHolder;
    std::shared_ptr<Catalog> catalog_ = std::make_shared<Catalog>();
    /// Shared, since a holder may outlive its sink.
    std::shared_ptr<std::set<IdHolder*>> holders_ = std::make_shared<std::set<IdHolder*>>();
};

/// Whatever keeps ids of a sink's catalog from one flush to the next. A sink that forgets old events also
/// forgets the names that nothing uses any more, and then the others get new ids. Those of GPUs, counters and
/// processes stay, but a process that has ended is emptied unless something remaps it.
class IdHolder {
public:
    IdHolder(const IdHolder&) = delete;
    IdHolder& operator=(const IdHolder&) = delete;

    /// Remaps or drops each id.
    virtual void renumber(CatalogCopier& copier) = 0;

protected:
    explicit IdHolder(EventSink& sink) : holders_(sink.holders_) { holders_->insert(this); }
    virtual ~IdHolder() { holders_->erase(this); }

private:
    std::shared_ptr<std::set<IdHolder*>> holders_;
};

/// Gives each event to two sinks. The second must be fresh, since it takes on the catalog of the first.
class Tee final : public EventSink {
public:
    Tee(EventSink& first, EventSink& second) : first_(first), second_(second) {
        shareCatalog(first, *this);
        shareCatalog(first, second);
    }

    void take(AnyEvent event) override {
        first_.take(event);
        second_.take(event);
        ++count_;
    }
    void flush() override {
        first_.flush();
        second_.flush();
    }
    std::int64_t count() const { return count_; }

private:
    EventSink& first_;
    EventSink& second_;
    std::int64_t count_ = 0;
};

}  // namespace slicescope
