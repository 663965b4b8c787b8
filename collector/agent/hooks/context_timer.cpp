#include "collector/agent/hooks/context_timer.h"

#include <cmath>

#include "collector/agent/clock.h"
#include "collector/agent/threads.h"

namespace slicescope::agent::hooks {
namespace {

/// After a longer pause, one more event costs the program little, and the GPU may have gone to a rival.
constexpr Nanos kLongestChainGap = 200'000;
/// The first pieces of work get a second event, and then one of so many.
constexpr std::uint64_t kFirstCalibrations = 16;
constexpr std::uint64_t kCalibrationPeriod = 251;
/// Several times what the deepest queue holds.
constexpr std::size_t kMostEvents = 65'536;
/// CUDA gives milliseconds as a float, which is good to 8 ns this far from the anchor.
constexpr Nanos kAnchorLife = 100'000'000;
/// Until the clock is known, a collect() watches for an event to fire: for this long, and this often at most.
constexpr Nanos kLongestWatch = 2'000'000;
constexpr int kMostWatches = 50;
/// How long ended work may wait for the clock, and so what a SIGKILL may cost at a recording's start.
constexpr Nanos kLongestHold = 200'000'000;

Stamps stampsOf(std::uint32_t stream, const PendingWork& work) {
    Stamps stamps{.stream = stream, .issued = work.blocks ? work.called : work.returned};
    if (const auto* const kernel = std::get_if<wire::Kernel>(&work.message)) {
        stamps.likeness = (std::uint64_t{kernel->name} << 32U) +
                          static_cast<std::uint64_t>(kernel->grid[0]) * kernel->grid[1] * kernel->grid[2];
    } else if (const TransferKind kind = std::get<wire::Transfer>(work.message).kind;
               isUpload(kind) || isDownload(kind)) {
        stamps.engine = isUpload(kind) ? Stamps::Engine::Upload : Stamps::Engine::Download;
    }
    return stamps;
}

}  // namespace

std::optional<WorkEvents> ContextTimer::lend(std::uint32_t stream, std::uint64_t epoch, bool needsBefore,
                                             Nanos now) {
    std::unique_lock lock(mutex_);
    const std::tuple place(stream, threadId(), epoch);
    needsBefore |=
        std::exchange(latest_, place) != place || now > latestAt_ + kLongestChainGap || now < exactUntil_;
    ++lent_;
    const bool calibrates = lent_ <= kFirstCalibrations || lent_ % kCalibrationPeriod == 0;
    while (spare_.size() < 3 && !isClosed_) {
        CUevent made = nullptr;
        if (made_ < kMostEvents) {
            lock.unlock();
            if (const InContext inside(cuda_, handle_); inside) {
                cuda_.createEvent(&made, CU_EVENT_DEFAULT);
            }
            lock.lock();
        }
        if (made == nullptr) {
            latest_ = {};
            outbox_.countDropped(1);
            return std::nullopt;
        }
        ++made_;
        spare_.push_back(made);
    }
    if (isClosed_) {
        return std::nullopt;
    }
    const auto take = [this] {
        CUevent event = spare_.back();
        spare_.pop_back();
        return event;
    };
    return WorkEvents{needsBefore ? take() : nullptr, take(), calibrates ? take() : nullptr};
}

void ContextTimer::takeBack(const WorkEvents& events) {
    const std::lock_guard lock(mutex_);
    for (CUevent event : {events.before, events.after, events.second}) {
        if (event != nullptr) {
            spare_.push_back(event);
        }
    }
}

void ContextTimer::enqueue(std::uint32_t stream, const PendingWork& work) {
    const std::lock_guard lock(mutex_);
    latestAt_ = work.returned;
    if (!isClosed_) {
        issued_.emplace_back(stream, work);
    }
}

void ContextTimer::noteWait(std::uint32_t stream, Nanos start, Nanos end) {
    const std::lock_guard lock(mutex_);
    if (!isClosed_) {
        waits_.push_back({stream, start, end});
    }
}

void ContextTimer::takeOver() {
    std::unique_lock lock(mutex_);
    issued_.swap(taken_);
    const std::vector<Wait> waits = std::exchange(waits_, {});
    lock.unlock();
    for (const auto& [stream, work] : taken_) {
        pending_[stream].push_back(work);
    }
    taken_.clear();
    for (const Wait& wait : waits) {
        for (auto& [stream, queue] : pending_) {
            if (wait.stream != kNone && wait.stream != stream) {
                continue;
            }
            const auto last = std::find_if(queue.rbegin(), queue.rend(), [&](const PendingWork& work) {
                return work.enqueued < wait.start;
            });
            if (last != queue.rend() && last->endedBy == 0) {
                last->endedBy = wait.end;
            }
        }
    }
}

Nanos ContextTimer::collect() {
    takeOver();
    if (pending_.empty()) {
        return 0;
    }
    const InContext inside(cuda_, handle_);
    // The anchor goes back into the pool too, if another takes its place.
    used_ = {anchor_};
    const Nanos now = readClock(CLOCK_MONOTONIC);
    Nanos oldest = 0;
    std::size_t busyStreams = 0;
    for (auto& [stream, queue] : pending_) {
        const std::size_t count = readStream(stream, queue, now + kLongestWatch);
        queue.erase(queue.begin(), queue.begin() + static_cast<std::ptrdiff_t>(count));
        if (!queue.empty()) {
            oldest = oldest == 0 ? queue.front().called : std::min(oldest, queue.front().called);
            mostBusyStreams_ = std::max(mostBusyStreams_, ++busyStreams);
        }
    }
    std::erase_if(pending_, [](const auto& entry) { return entry.second.empty(); });
    if (holdUntil_ == 0 && !ended_.empty()) {
        holdUntil_ = now + kLongestHold;
    }
    if (oldest == 0 || clock_.isKnown() || now > holdUntil_) {
        sendEnded();
    }
    for (const Ended& held : ended_) {
        oldest = std::min(oldest, held.called);
    }
    std::erase_if(used_, [this](CUevent event) { return event == nullptr || event == anchor_; });
    const std::lock_guard lock(mutex_);
    spare_.insert(spare_.end(), used_.begin(), used_.end());
    return oldest == 0 && !issued_.empty() ? issued_.front().second.called : oldest;
}

std::size_t ContextTimer::readStream(std::uint32_t stream, std::deque<PendingWork>& pending,
                                     Nanos watchUntil) {
    std::size_t count = 0;
    for (Nanos asked = readClock(CLOCK_MONOTONIC); count < pending.size(); ++count) {
        PendingWork& work = pending[count];
        if (!maySend(work)) {
            break;
        }
        const WorkEvents& events = work.events;
        Stamps stamps = stampsOf(stream, work);
        CUevent last = events.second != nullptr ? events.second : events.after;
        CUresult result = readEvent(last, stamps.last);
        if (result == CUDA_ERROR_NOT_READY && !clock_.isKnown() && asked < watchUntil &&
            watches_ < kMostWatches) {
            ++watches_;
            while (result == CUDA_ERROR_NOT_READY && asked < watchUntil) {
                work.runningAt = std::exchange(asked, readClock(CLOCK_MONOTONIC));
                result = readEvent(last, stamps.last);
            }
        }
        if (result == CUDA_ERROR_NOT_READY) {
            work.runningAt = asked;
            break;
        }
        asked = readClock(CLOCK_MONOTONIC);
        stamps.after = stamps.last;
        if (result == CUDA_SUCCESS && events.second != nullptr) {
            result = readEvent(events.after, stamps.after);
        }
        if (result == CUDA_SUCCESS && events.before != nullptr) {
            result = readEvent(events.before, stamps.before.emplace());
        }
        used_.insert(used_.end(), {events.before, events.after, events.second});
        if (result != CUDA_SUCCESS) {
            // A kernel has faulted, and taken the context with it.
            send(stream, work.message, 0, 0);
            continue;
        }
        clock_.firedAfter(stamps.before.value_or(stamps.after), work.called);
        clock_.firedAfter(stamps.after, work.returned);
        if (work.runningAt != 0) {
            clock_.wasUnseenAt(stamps.last, work.runningAt);
        }
        clock_.firedBefore(stamps.last, work.endedBy != 0 ? work.endedBy : asked);
        if (events.second != nullptr) {
            cost_.observe(stamps.last - stamps.after);
        }
        ended_.push_back({work.message, stamps, work.called});
    }
    return count;
}

CUresult ContextTimer::readEvent(CUevent event, Nanos& stamp) {
    float milliseconds = 0;
    const CUresult result = cuda_.getElapsedTime(&milliseconds, anchor_ != nullptr ? anchor_ : event, event);
    if (result != CUDA_SUCCESS) {
        return result;
    }
    stamp = anchorStamp_ + std::llround(static_cast<double>(milliseconds) * 1e6);
    if (anchor_ == nullptr || stamp - anchorStamp_ > kAnchorLife) {
        anchor_ = event;
        anchorStamp_ = stamp;
    }
    return result;
}

void ContextTimer::sendEnded() {
    std::vector<Ended> ended = std::exchange(ended_, {});
    if (ended.empty()) {
        return;
    }
    const Nanos offset = clock_.settle();
    const Nanos cost = cost_.value();
    std::ranges::stable_sort(ended, {}, [](const Ended& one) { return one.stamps.after; });
    bool hasWaited = false;
    for (auto& [message, stamps, called] : ended) {
        stamps.after += offset;
        stamps.last += offset;
        if (stamps.before) {
            *stamps.before += offset;
        }
        const WorkPlacer::Placed placed = placer_.place(stamps, cost);
        send(stamps.stream, message, placed.start, placed.end);
        hasWaited |= placed.hasWaited;
    }
    if (hasWaited) {
        const std::lock_guard lock(mutex_);
        exactUntil_ = readClock(CLOCK_MONOTONIC) + kSecond;
    }
}

bool ContextTimer::maySend(const PendingWork& work) const {
    const auto* const kernel = std::get_if<wire::Kernel>(&work.message);
    return kernel == nullptr || names_.isNamed(*kernel);
}

void ContextTimer::send(std::uint32_t stream, WorkMessage message, Nanos start, Nanos end) {
    std::visit(
        [&](auto& body) {
            body.work.start = start;
            body.work.end = end;
            body.work.context = numbers_.context;
            body.work.stream = stream;
            outbox_.send(body);
        },
        message);
}

void ContextTimer::close(bool isContextAlive) {
    sendEnded();
    std::unique_lock lock(mutex_);
    isClosed_ = true;
    std::vector<CUevent> events = std::exchange(spare_, {});
    lock.unlock();
    takeOver();
    const auto pending = std::exchange(pending_, {});
    events.push_back(std::exchange(anchor_, nullptr));
    for (const auto& [stream, queue] : pending) {
        for (const PendingWork& work : queue) {
            maySend(work) ? send(stream, work.message, 0, 0) : outbox_.countDropped(1);
            events.insert(events.end(), {work.events.before, work.events.after, work.events.second});
        }
    }
    std::erase(events, nullptr);
    if (isContextAlive) {
        if (const InContext inside(cuda_, handle_); inside) {
            std::ranges::for_each(events, cuda_.destroyEvent);
        }
    }
}

}  // namespace slicescope::agent::hooks
