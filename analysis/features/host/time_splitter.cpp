#include "analysis/features/host/time_splitter.h"

#include <cmath>

namespace slicescope::host {
namespace {

std::optional<RivalId> rivalIn(const Stretch* stretch) {
    const ThreadSpan* const span = stretch != nullptr ? stretch->recorded : nullptr;
    if (span == nullptr || span->rivalTid == 0) {
        return std::nullopt;
    }
    return RivalId{span->state, span->rivalPid, span->rivalTid, span->rivalName};
}

}  // namespace

Nanos Split::timeIn(ThreadState state) const {
    Nanos time = 0;
    for (const Share& share : shares) {
        time += share.state == state ? share.time : 0;
    }
    return time;
}

void TimeSplitter::note(std::map<Key, Tally>& tallies, const Key& key, double weight) const {
    Tally& tally = tallies[key];
    tally.weight += weight;
    if (number_ != kNone && (tally.spans.empty() || tally.spans.back() != number_)) {
        tally.spans.push_back(number_);
    }
    tally.longest = span_.length() > tally.longest.length() ? span_ : tally.longest;
}

void TimeSplitter::add(Span span, ThreadId thread, StackId nextCall, std::uint32_t number) {
    span_ = span;
    nextCall_ = nextCall;
    number_ = number;
    OfThread& own = threads_[thread];
    const ThreadHistory& history = histories_[thread];
    Nanos done = span.start;
    for (const Stretch& stretch :
         history.isPolled ? std::span<const Stretch>() : touching<Stretch>(history.stretches, span)) {
        const Span part = spanOf(stretch).clippedTo(span);
        addSampled({std::exchange(done, part.end), part.start}, ThreadState::Unknown, history, own);
        if (isSleeping(stretch.state)) {
            addSleep(part, stretch, history, own);
        } else {
            addSampled(part, stretch.state, history, own);
        }
        if (const std::optional<RivalId> rival = rivalIn(&stretch)) {
            rivals_[*rival] += static_cast<double>(part.length());
        }
    }
    addSampled({done, span.end}, ThreadState::Unknown, history, own);
}

void TimeSplitter::addSampled(Span part, ThreadState state, const ThreadHistory& history, OfThread& own) {
    if (part.empty()) {
        return;
    }
    Pool& pool = own.pools[state];
    pool.time += static_cast<double>(part.length());
    note(pool.unseen, {state, nextCall_, true}, static_cast<double>(part.length()));
    for (const StackSample& sample : history.samplesIn(part)) {
        const bool hasStack = sample.stack != 0;
        // A sample that was taken as the state changed may be of the other one.
        if (state == ThreadState::Unknown || !isSleeping(sample.state)) {
            note(pool.seen,
                 {state == ThreadState::Unknown ? sample.state : state, hasStack ? sample.stack : nextCall_,
                  !hasStack},
                 1);
        }
        if (const auto rival = history.isPolled ? rivalIn(history.at(sample.time)) : std::nullopt) {
            ++pool.rivals[*rival];
        }
    }
}

void TimeSplitter::addSleep(Span part, const Stretch& sleep, const ThreadHistory& history, OfThread& own) {
    const auto length = static_cast<double>(part.length());
    Pool& pool = own.pools[ThreadState::Asleep];
    if (sleep.stack == 0) {
        pool.time += length;
        return note(pool.unseen, {sleep.state, nextCall_, true}, length);
    }
    note(own.known, {sleep.state, sleep.stack, false}, length);
    // One in so many sleeps of this length is seen, and it stands for the others.
    const double oneIn = static_cast<double>(history.period) / static_cast<double>(spanOf(sleep).length());
    if (history.samplesSleeps && oneIn > 0.7) {
        note(pool.seen, {sleep.state, sleep.stack, false},
             length * std::max(0.1, oneIn - 1) / static_cast<double>(history.period));
    }
}

void TimeSplitter::shareOut(ThreadState state, const Pool& pool, const ThreadHistory& history,
                            OfThread& own) {
    const auto merge = [&](const std::map<Key, Tally>& tallies, double scale) {
        for (const auto& [key, part] : tallies) {
            Tally& tally = own.known[key];
            tally.weight += part.weight * scale;
            std::vector<std::uint32_t> spans;
            std::ranges::set_union(tally.spans, part.spans, std::back_inserter(spans));
            tally.spans = std::move(spans);
            tally.longest = part.longest.length() > tally.longest.length() ? part.longest : tally.longest;
        }
    };
    double samples = 0;
    for (const auto& [key, tally] : pool.seen) {
        samples += tally.weight;
    }
    // Samples stand for their period each. They are stretched over more, but only as far as chance explains.
    // A tool that samples only running threads says nothing of the rest of an unknown time.
    const bool mayStretch = state != ThreadState::Unknown || history.samplesSleeps;
    const double covered =
        std::min(pool.time, samples * static_cast<double>(history.period) * (mayStretch ? 4 : 1));
    if (covered > 0) {
        merge(pool.seen, covered / samples);
        for (const auto& [rival, count] : pool.rivals) {
            rivals_[rival] += count * covered / samples;
        }
    }
    if (covered < pool.time) {
        merge(pool.unseen, 1 - covered / pool.time);
    }
}

Split TimeSplitter::finish() && {
    Split split;
    for (auto& [thread, own] : threads_) {
        for (const auto& [state, pool] : own.pools) {
            shareOut(state, pool, histories_[thread], own);
        }
        for (auto& [key, tally] : own.known) {
            const auto [state, stack, isNextCall] = key;
            split.shares.push_back({thread, state, StackId(stack), isNextCall && stack != 0,
                                    std::llround(tally.weight), std::move(tally.spans), tally.longest});
        }
    }
    for (const auto& [rival, time] : rivals_) {
        split.rivals[rival] = std::llround(time);
    }
    return split;
}

}  // namespace slicescope::host
