#pragma once

#include <deque>

#include "collector/recorder/recent/recent_stretch.h"

namespace slicescope {

/// Keeps the latest stretch of events in memory, and forgets what is older, with the names that only that
/// used.
class RecentEvents final : public EventSink {
public:
    /// Samples, DLA jobs and switches go on when a program has hung. They are not work, so that its last
    /// work is kept.
    enum class EndsWith { NewestWork, NewestEvent };

    /// The stretch is shorter if its events and names would take more than `mostBytes`.
    RecentEvents(Nanos length, std::size_t mostBytes, EndsWith end = EndsWith::NewestWork)
        : length_(length), mostBytes_(mostBytes), end_(end) {}

    void take(AnyEvent event) override {
        std::visit([&]<class Event>(
                       const Event* one) { std::get<std::vector<Event>>(open_.events).push_back(*one); },
                   event);
    }
    void flush() override;

    RecentStretch snapshot();

private:
    void closeBatch();
    void noteMishaps();
    void forgetOldBatches();
    void forgetUnusedNames();
    /// Those that an agent has described once, and will not describe again.
    void keepIdleOwners(CatalogCopier& copier);
    void keepLastingProblems(CatalogCopier& copier, Catalog& to);
    /// A live view that was held up still gets all that has come since its last snapshot.
    Nanos wantedFrom() const {
        return (end_ == EndsWith::NewestEvent && shownUntil_ > 0 ? shownUntil_ : newest_) - length_;
    }
    Nanos start() const { return std::max(wantedFrom(), lostUntil_); }

    Nanos length_;
    std::size_t mostBytes_;
    EndsWith end_;
    Nanos newest_ = 0;
    Nanos shownUntil_ = 0;
    /// Of the batches that had to go before their time.
    Nanos lostUntil_ = 0;
    StateInForce forgotten_;
    EventBatch open_;
    std::deque<std::shared_ptr<const EventBatch>> closed_;
    /// The counts of the passing problems that the batches have, by message.
    std::map<std::string, std::int64_t> counted_;
    std::size_t catalogBytes_ = 0;
    /// The names that came with batches which have gone since the catalog was last replaced.
    std::size_t staleBytes_ = 0;
};

}  // namespace slicescope
