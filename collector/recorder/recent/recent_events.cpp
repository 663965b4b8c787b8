#include "collector/recorder/recent/recent_events.h"

#include <algorithm>
#include <utility>

#include "collector/base/monotonic_clock.h"

namespace slicescope {
namespace {

/// What is not work is kept for this long after the last work, which may take as long to arrive.
constexpr Nanos kAfterWork = 1'000'000'000;

/// 0 if it has none.
template <class Event>
Nanos endOrZero(const Event& event) {
    if constexpr (Timed<Event>) {
        return endOf(event);
    } else {
        return 0;
    }
}

template <class Lists, class Function>
void forEachList(Lists& lists, Function function) {
    std::apply([&](auto&... list) { (function(list), ...); }, lists);
}

EventBatch renumbered(EventBatch batch, CatalogCopier& copier) {
    forEachList(batch.events, [&](auto& list) {
        for (auto& event : list) {
            copier.remap(event);
        }
    });
    return batch;
}

}  // namespace

void RecentEvents::flush() {
    closeBatch();
    forgetOldBatches();
}

void RecentEvents::noteMishaps() {
    for (const Problem& problem : catalog().problems()) {
        if (problem.isPassing && problem.count > counted_[problem.message]) {
            open_.mishaps.push_back(problem);
            open_.mishaps.back().count -= std::exchange(counted_[problem.message], problem.count);
        }
    }
}

void RecentEvents::closeBatch() {
    // One wrong time in the far future would otherwise push out all the rest.
    const Nanos now = monotonicNow();
    bool hasWork = false;
    Nanos last = 0;
    forEachList(open_.events, [&]<class Event>(std::vector<Event>& list) {
        const bool isWork = Descriptor<Event>::traits.isWork || end_ == EndsWith::NewestEvent;
        list.shrink_to_fit();
        open_.eventBytes += list.size() * sizeof(Event);
        hasWork |= isWork && !list.empty();
        for (const Event& event : list) {
            const Nanos end = std::min(endOrZero(event), now);
            last = std::max(last, end);
            newest_ = isWork ? std::max(newest_, end) : newest_;
        }
    });
    noteMishaps();
    if (open_.eventBytes > 0 || !open_.mishaps.empty()) {
        open_.newest = std::max(newest_, last);
        open_.idleUntil = hasWork || !open_.mishaps.empty() ? 0 : last;
        open_.nameBytes = catalog().bytes() - std::exchange(catalogBytes_, catalog().bytes());
        closed_.push_back(std::make_shared<const EventBatch>(std::exchange(open_, {})));
    }
    // These belong neither to the last work nor to any that is still to come.
    std::erase_if(closed_, [&](const std::shared_ptr<const EventBatch>& batch) {
        const bool goes =
            batch->idleUntil > newest_ + kAfterWork && batch->idleUntil < last - length_ - kAfterWork;
        staleBytes_ += goes ? batch->nameBytes : 0;
        return goes;
    });
}

void RecentEvents::forgetOldBatches() {
    std::size_t bytes = 0;
    for (const std::shared_ptr<const EventBatch>& batch : closed_) {
        bytes += batch->eventBytes + batch->nameBytes;
    }
    while (!closed_.empty() &&
           (closed_.front()->newest < wantedFrom() || (bytes > mostBytes_ && closed_.size() > 1))) {
        const EventBatch& oldest = *closed_.front();
        forgotten_.follow(oldest, std::numeric_limits<Nanos>::max());
        lostUntil_ = oldest.newest < wantedFrom() ? lostUntil_ : std::min(oldest.newest, newest_);
        bytes -= oldest.eventBytes + oldest.nameBytes;
        staleBytes_ += oldest.nameBytes;
        closed_.pop_front();
    }
    // Renumbering costs as much as there is to keep, so it waits until it frees half as much.
    constexpr std::size_t kLeastWorthFreeing = 256 << 10;
    if (staleBytes_ > std::max({kLeastWorthFreeing, bytes / 2, (catalogBytes_ - staleBytes_) / 2}) &&
        ownsCatalog()) {
        forgetUnusedNames();
    }
}

void RecentEvents::keepIdleOwners(CatalogCopier& copier) {
    // A program may make a thread or a stream for each frame. Those of its start, and the latest, stay.
    constexpr std::size_t kAtEachEnd = 2048;
    const auto keep = [&]<class Row>(const std::vector<Row>& rows) {
        for (const auto id : allIds<StrongId<Row>>(rows.size())) {
            if ((id < kAtEachEnd || id + kAtEachEnd >= rows.size()) &&
                isRecordedFrom(catalog(), catalog().processOf(id), start())) {
                copier.remapped(id);
            }
        }
    };
    keep(catalog().processes());
    keep(catalog().contexts());
    keep(catalog().streams());
    keep(catalog().threads());
}

void RecentEvents::keepLastingProblems(CatalogCopier& copier, Catalog& to) {
    constexpr std::size_t kMostOfNoProcess = 64;
    for (const Problem& problem : catalog().problems()) {
        if (!problem.isPassing && (problem.process == kNone ? to.problems().size() < kMostOfNoProcess
                                                            : copier.find(problem.process) != kNone)) {
            to.addProblem(problem);
        }
    }
    counted_.clear();
}

void RecentEvents::forgetUnusedNames() {
    Catalog fresh;
    CatalogCopier copier(catalog(), fresh, CatalogCopier::Processes::KeepIds);
    keepIdleOwners(copier);
    for (IdHolder* const holder : holders()) {
        holder->renumber(copier);
    }
    for (std::shared_ptr<const EventBatch>& batch : closed_) {
        batch = std::make_shared<const EventBatch>(renumbered(*batch, copier));
    }
    const EventBatch inForce = renumbered(forgotten_.restate(start(), catalog()), copier);
    forgotten_ = {};
    forgotten_.follow(inForce, std::numeric_limits<Nanos>::max());
    keepLastingProblems(copier, fresh);
    catalog() = std::move(fresh);
    catalogBytes_ = catalog().bytes();
    staleBytes_ = 0;
}

RecentStretch RecentEvents::snapshot() {
    flush();
    RecentStretch stretch{catalog().frozen(),
                          {closed_.begin(), closed_.end()},
                          forgotten_,
                          start(),
                          newest_ + kAfterWork,
                          lostUntil_ > wantedFrom() && lostUntil_ > 0,
                          newest_};
    shownUntil_ = newest_;
    return stretch;
}

}  // namespace slicescope
