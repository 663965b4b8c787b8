#include "analysis/features/slow_frames/host_account.h"

#include <fmt/format.h>

#include "analysis/features/host/host_gaps.h"
#include "analysis/features/ranges/counted_names.h"

namespace slicescope {
namespace {

using host::Activity;

SlowCause causeOf(CallKind kind) {
    switch (kind) {
        case CallKind::Allocate:
        case CallKind::Free:
        case CallKind::ManagedHint: return SlowCause::Memory;
        case CallKind::Copy: return SlowCause::Copy;
        default: return SlowCause::Call;
    }
}

/// Completes "load (a.py)".
std::string mannerOf(Activity activity) {
    switch (activity) {
        case Activity::Timer:
        case Activity::Sleep: return ", asleep";
        case Activity::Queue: return ", waiting for another thread or process";
        case Activity::Disk: return ", waiting for the disk";
        case Activity::Gpu: return ", asleep in the GPU's driver";
        case Activity::OffCpu: return ", off the CPU";
        default: return "";
    }
}

}  // namespace

HostAccountant::HostAccountant(const Analysis& analysis, ProcessId process, Span frame, FrameAccount& account)
    : analysis_(analysis),
      trace_(analysis.trace),
      process_(process),
      frame_(frame),
      account_(account),
      histories_(host::historiesOf(analysis)) {
    // A late frame may be due while the one before is still in its last call.
    constexpr std::ptrdiff_t kEarlier = 16;
    const std::span<const Call> all = trace_.host(process).calls();
    const std::span<const Call> within = startingIn(all, frame);
    const std::ptrdiff_t earlier = std::min(kEarlier, within.data() - all.data());
    for (const Call& call : std::span(within.data() - earlier, within.size() + earlier)) {
        // A call of the driver may lie within one of the runtime.
        if (std::vector<Call>& own = calls_[call.thread]; own.empty() || own.back().end <= call.start) {
            own.push_back(call);
        }
    }
}

void HostAccountant::add(Span wait, ThreadId thread, StackId nextCall) {
    Nanos done = wait.start;
    for (const Call& call : touching<Call>(calls_[thread], wait)) {
        const Span part = spanOf(call).clippedTo(wait);
        addOutside({std::exchange(done, part.end), part.start}, thread,
                   trace_.catalog().stackOf(call.function));
        addCall(part, call);
    }
    addOutside({done, wait.end}, thread, nextCall);
}

void HostAccountant::addCall(Span part, const Call& call) {
    Nanos time = part.length();
    const host::ThreadHistory& history = histories_[call.thread];
    for (const host::Stretch& stretch : touching<host::Stretch>(history.stretches, part)) {
        if (stretch.state == ThreadState::Runnable && !history.isPolled) {
            const Span off = spanOf(stretch).clippedTo(part);
            preempted_.add(off, call.thread, 0, kNone);
            time -= off.length();
        }
    }
    inCalls_[trace_.catalog().namesakeOf(call.function)] += time;
}

void HostAccountant::addOutside(Span part, ThreadId thread, StackId nextCall) {
    if (part.empty()) {
        return;
    }
    if (thread != kNone && !histories_[thread].empty()) {
        outside_.add(part, thread, nextCall, kNone);
    } else {
        account_.entries[{SlowCause::Host, rangeAround(part, thread)}].time +=
            static_cast<double>(part.length());
    }
}

std::string HostAccountant::rangeAround(Span part, ThreadId thread) const {
    // The many short steps between launches are not worth a search each.
    constexpr Nanos kMostSearches = 200;
    const Range* innermost = nullptr;
    if (part.length() * kMostSearches >= frame_.length()) {
        for (const Range& range : startingIn(trace_.host(process_).ranges(), {frame_.start, part.end})) {
            if (range.thread == thread && 2 * spanOf(range).clippedTo(part).length() > part.length()) {
                innermost = &range;
            }
        }
    }
    return innermost == nullptr
               ? ""
               : "the range " + printable(withoutCounter(trace_.catalog().text(innermost->name)));
}

std::string HostAccountant::rivalIn(const host::Split& split, ThreadState wait) const {
    std::map<std::string, Nanos> times;
    const Catalog& catalog = trace_.catalog();
    for (const auto& [rival, time] : split.rivals) {
        if (rival.wait != wait) {
            continue;
        }
        const auto own = std::ranges::find_if(catalog.threads(), [&, tid = rival.tid](const Thread& thread) {
            return thread.process == process_ && thread.tid == tid;
        });
        times[rival.name != 0 ? fmt::format("{} {}", trace_.printableText(StringId(rival.name)), rival.pid)
              : own != catalog.threads().end()
                  ? "its " + host::threadLabel(catalog, ThreadId(own - catalog.threads().begin()))
                  : fmt::format("its thread {}", rival.tid)] += time;
    }
    const auto most = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
    // Less would be whoever happened to pass by.
    return most != times.end() && 4 * most->second >= split.timeIn(wait) ? most->first : "";
}

void HostAccountant::book(const host::Split& split, bool isInCall) {
    const host::StackIndex& index = host::stackIndexOf(analysis_);
    const std::string onCore = rivalIn(split, ThreadState::Runnable);
    const std::string withGil = rivalIn(split, ThreadState::Gil);
    for (const host::Share& share : split.shares) {
        const StackId seen = share.isNextCall ? StackId() : share.stack;
        const Activity activity = isInCall ? Activity::Preempted : index.activityOf(share.state, seen);
        host::Site place = index.siteOf(host::originOf(analysis_, share).main());
        // A function counts as one, whichever of its lines the samples fell on.
        const int line = std::exchange(place.line, 0);
        const std::string site = place.label();
        std::pair<SlowCause, std::string> key{SlowCause::Host, site};
        if (activity == Activity::Preempted) {
            key = {SlowCause::Preempted, onCore};
        } else if (activity == Activity::Gil) {
            key = {SlowCause::Gil, withGil};
        } else if (activity == Activity::Device || activity == Activity::Socket) {
            key = {SlowCause::Input, index.objectOf(seen) + (site.empty() ? "" : " in " + site)};
        } else if (!site.empty()) {
            key.second = (share.isNextCall ? "the code before " : "") + site + mannerOf(activity);
        }
        if (line > 0 && (key.first == SlowCause::Host || key.first == SlowCause::Input)) {
            account_.details[key.second][std::to_string(line)] += static_cast<double>(share.time);
        }
        account_.entries[key].time += static_cast<double>(share.time);
    }
}

void HostAccountant::finish() {
    book(std::move(outside_).finish(), false);
    book(std::move(preempted_).finish(), true);
    for (const auto& [function, time] : inCalls_) {
        account_
            .entries[{causeOf(trace_.kindOf(function)), printable(trace_.catalog().functionName(function))}]
            .time += static_cast<double>(time);
    }
}

FrameAccount accountForHost(const Analysis& analysis, ProcessId process, Span span) {
    FrameAccount account;
    const std::span<const Call> calls = analysis.trace.host(process).calls();
    HostAccountant accountant(analysis, process, span, account);
    const Catalog& catalog = analysis.trace.catalog();
    const auto main = std::ranges::find_if(catalog.threads(), [&](const Thread& thread) {
        return thread.process == process && thread.tid == catalog.processes()[process].pid;
    });
    const ThreadId idle =
        main != catalog.threads().end() ? ThreadId(main - catalog.threads().begin()) : kNone;
    accountant.add(span, calls.empty() ? idle : calls.back().thread, 0);
    accountant.finish();
    return account;
}

}  // namespace slicescope
