#include "collector/sources/threads/state_tracker.h"

namespace slicescope {
namespace {

/// Every wake-up takes a little, which is not worth a span of its own.
constexpr Nanos kShortestWait = 100'000;

/// Turns the end of each sleep into a wait for a core, in equal parts as far as their lengths allow.
void addWakeUpWaits(std::vector<SeenSpan>& spans, std::vector<std::pair<std::size_t, std::uint32_t>> wakeUps,
                    Nanos delay) {
    std::ranges::sort(wakeUps, {},
                      [&](const auto& one) { return spans[one.first].end - spans[one.first].start; });
    for (auto left = std::ssize(wakeUps); const auto& [index, cpu] : wakeUps) {
        SeenSpan& sleep = spans[index];
        const Nanos wait = std::min(sleep.end - sleep.start, delay / left--);
        delay -= wait;
        if (wait >= kShortestWait) {
            sleep.end -= wait;
            spans.push_back({sleep.end, sleep.end + wait, ThreadState::Runnable, cpu});
        }
    }
    std::erase_if(spans, [](const SeenSpan& span) { return span.start == span.end; });
}

}  // namespace

void StateTracker::begin(Nanos time, ThreadState state, std::uint32_t cpu, std::vector<SeenSpan>& spans) {
    cut(time, spans);
    open_ = {changedAt_ = std::max(time, open_.start), 0, state, state == ThreadState::Asleep ? kNone : cpu};
}

void StateTracker::cut(Nanos time, std::vector<SeenSpan>& spans) {
    if (open_.state != ThreadState::Unknown && time > open_.start) {
        spans.push_back(open_);
        spans.back().end = open_.start = time;
    }
}

void StateTracker::follow(std::span<const CpuSwitch> switches, Nanos delay, std::vector<SeenSpan>& spans) {
    using enum CpuSwitch::Kind;
    using enum ThreadState;
    unexplained_ += delay;
    std::vector<std::pair<std::size_t, std::uint32_t>> wakeUps;
    for (const CpuSwitch& next : switches) {
        // The first look cannot tell a thread that runs from one that waits to.
        if (open_.state != Unknown && (next.kind != In || open_.state == Running)) {
            open_.state = next.kind == In ? Runnable : Running;
        }
        const std::size_t before = spans.size();
        const ThreadState ended = open_.state;
        unexplained_ -= ended == Runnable ? std::max<Nanos>(0, next.time - changedAt_) : 0;
        begin(next.time,
              next.kind == In          ? Running
              : next.kind == Preempted ? Runnable
              : next.kind == Out       ? Asleep
                                       : Unknown,
              next.cpu, spans);
        if (spans.size() > before && (ended == Asleep || ended == Gil)) {
            wakeUps.emplace_back(before, next.cpu);
        }
    }
    addWakeUpWaits(spans, std::move(wakeUps), std::max<Nanos>(0, unexplained_));
    // What is not made up for at once never will be.
    unexplained_ = std::min<Nanos>(0, unexplained_) / 2;
}

void StateTracker::see(Nanos time, ThreadState state, std::uint32_t cpu, std::vector<SeenSpan>& spans) {
    if (state != open_.state) {
        begin(open_.state == ThreadState::Unknown ? time : seenAt_ + (time - seenAt_) / 2, state, cpu, spans);
    }
    seenAt_ = time;
}

void StateTracker::refine(ThreadState state, const Rival& rival) {
    open_.state = state;
    open_.rival = rival.tid != 0 ? rival : open_.rival;
}

}  // namespace slicescope
