#include "analysis/io/load/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "collector/events/facts.h"

namespace slicescope {
namespace {

template <class Value>
auto factOf(const Part& part, TraceFact<Value> fact) {
    return part.trace.catalog().fact(fact);
}

bool agreeOn(const Part& a, const Part& b, TraceFactKey fact) {
    const std::string text = a.trace.catalog().factText(kNone, fact.key);
    return !text.empty() && text == b.trace.catalog().factText(kNone, fact.key);
}

/// What turns the part's times into UTC.
std::optional<Nanos> wallOffsetOf(const Part& part) {
    const auto stated =
        factOf(part, facts::kClock) == TraceClock::Wall ? 0 : factOf(part, facts::kWallClockOffset);
    const Nanos offset = stated.value_or(0);
    return stated && kAllTime.contains(offset) && kAllTime.contains(part.trace.span().end + offset) &&
                   part.trace.span().start + offset > 0
               ? std::optional(offset)
               : std::nullopt;
}

Span shifted(Span span, Nanos shift) { return {span.start + shift, span.end + shift}; }

/// Empty if their hosts differ, or if nothing relates them.
std::optional<Placement> alignByWallClocks(const Part& part, const Part& other, Nanos shift) {
    const auto aligned = [&](const char* how) {
        return Placement{
            .shift = shift,
            .remark = Problem{"aligned_by_wall_clock", 1,
                              fmt::format("{} was aligned with {} by {}", part.name, other.name, how)}};
    };
    if (isOneMachine(part, other)) {
        if (const auto lag = lagOfCommonSwitches(part.trace, other.trace, shift)) {
            return Placement{.shift = shift + *lag};
        }
        // The PyTorch profiler puts each event on the wall clock; other tools note that clock once.
        const bool isFine = agreeOn(part, other, facts::kImportedFrom) &&
                            factOf(part, facts::kImportedFrom) == ImportSource::Torch;
        return aligned(isFine ? "their machine's wall clock."
                              : "their machine's wall clock, which is too coarse to order single kernels.");
    }
    // Runs that lie far apart would only stretch the trace.
    constexpr Nanos kNear = 60 * kSecond;
    const Span own = shifted(part.trace.span(), shift);
    const bool areNear = !other.trace.span().clippedTo({own.start - kNear, own.end + kNear}).empty();
    if (areNear && (factOf(part, facts::kHost).empty() || factOf(other, facts::kHost).empty())) {
        return aligned(
            "their wall clocks. The files do not say that they are of one machine, and two "
            "machines' clocks may differ.");
    }
    return std::nullopt;
}

/// Minutes east of UTC, if the log meets the recording in one time zone only, and meets it well.
std::optional<int> onlyZone(Span localLog, Span utcRecording) {
    std::vector<int> meeting;
    Nanos common = 0;
    for (int minutes = -12 * 60; minutes <= 14 * 60; minutes += 15) {
        const Span both = shifted(localLog, -60 * kSecond * minutes).clippedTo(utcRecording);
        if (!both.empty()) {
            meeting.push_back(minutes);
            common = both.length();
        }
    }
    const bool certain =
        meeting.size() == 1 && common >= std::min(localLog.length(), utcRecording.length()) / 2;
    return certain ? std::optional(meeting.front()) : std::nullopt;
}

std::optional<Placement> alignByClocks(const Part& part, const Part& anchor) {
    if (factOf(part, facts::kClock) == TraceClock::Monotonic && agreeOn(part, anchor, facts::kClock) &&
        agreeOn(part, anchor, facts::kBootId)) {
        return Placement{};
    }
    const std::optional<Nanos> anchorToWall = wallOffsetOf(anchor);
    if (!anchorToWall) {
        return std::nullopt;
    }
    if (const auto toWall = wallOffsetOf(part)) {
        return alignByWallClocks(part, anchor, *toWall - *anchorToWall);
    }
    const auto zone = factOf(part, facts::kClock) == TraceClock::LocalWall
                          ? onlyZone(part.trace.span(), shifted(anchor.trace.span(), *anchorToWall))
                          : std::nullopt;
    if (!zone) {
        return std::nullopt;
    }
    return Placement{
        .shift = -60 * kSecond * *zone - *anchorToWall,
        .remark =
            Problem{"aligned_by_time_zone", 1,
                    fmt::format("{0} has local times. It was aligned with {1} as "
                                "UTC{2}{3:02}:{4:02}, the only zone in which the two overlap. If that is "
                                "wrong, use --offset {0}=TIME.",
                                part.name, anchor.name, *zone < 0 ? '-' : '+', std::abs(*zone) / 60,
                                std::abs(*zone) % 60)}};
}

Problem remarkOnStranger(const Part& part) {
    const std::string cause = wallOffsetOf(part)
                                  ? "Neither host nor time links " + part.name + " to the other files"
                                  : "No clock shows when " + part.name + " ran relative to the other files";
    return {"not_aligned", 1,
            fmt::format("{}, so it was put after them. If they ran together, say how much later it began: "
                        "--offset {}=TIME.",
                        cause, part.name)};
}

/// The first part that has a clock of its own to keep, and for choice an absolute one.
const Part* anchorOf(const std::vector<Part>& parts) {
    const Part* anchor = nullptr;
    for (const Part& part : parts) {
        if (!part.offset && !part.trace.span().empty() &&
            (anchor == nullptr || (!wallOffsetOf(*anchor) && wallOffsetOf(part)))) {
            anchor = &part;
        }
    }
    return anchor;
}

class Placer {
public:
    explicit Placer(const std::vector<Part>& parts) : parts_(parts), placements_(parts.size()) {
        for (std::size_t index = 0; index < parts.size(); ++index) {
            if (!parts[index].offset && !parts[index].trace.span().empty()) {
                waiting_.push_back(index);
            }
        }
    }

    std::vector<Placement> run() && {
        Span whole{kSecond, kSecond};
        if (const Part* anchor = anchorOf(parts_)) {
            placements_[anchor - parts_.data()].isAnchor = true;
            whole = spanOfAll(gatherAround(anchor - parts_.data()));
        }
        for (std::size_t index = 0; index < parts_.size(); ++index) {
            if (const Part& part = parts_[index]; part.offset && !part.trace.span().empty()) {
                placements_[index].shift = whole.start + *part.offset - part.trace.span().start;
                whole = whole.hullWith(spanOfAll({index}));
            }
        }
        for (std::size_t group = 1; !waiting_.empty(); ++group) {
            const auto absolute = std::ranges::find_if(
                waiting_, [&](std::size_t index) { return wallOffsetOf(parts_[index]).has_value(); });
            const std::size_t leader = absolute != waiting_.end() ? *absolute : waiting_.front();
            placements_[leader].remark = remarkOnStranger(parts_[leader]);
            const std::vector<std::size_t> members = gatherAround(leader);
            const Nanos shift = whole.end + kSecond - spanOfAll(members).start;
            for (const std::size_t index : members) {
                placements_[index].shift += shift;
                placements_[index].group = group;
            }
            whole = whole.hullWith(spanOfAll(members));
        }
        return std::move(placements_);
    }

private:
    Span spanOfAll(const std::vector<std::size_t>& members) const {
        Span span{kAllTime.end, kAllTime.start};
        for (const std::size_t index : members) {
            span = span.hullWith(shifted(parts_[index].trace.span(), placements_[index].shift));
        }
        return span;
    }

    /// Puts on the leader's clock each waiting part that can be aligned with it, or with one that was.
    std::vector<std::size_t> gatherAround(std::size_t leader) {
        std::erase(waiting_, leader);
        std::vector<std::size_t> members{leader};
        for (std::size_t next = 0; next < members.size(); ++next) {
            const std::size_t member = members[next];
            for (const std::size_t index : std::vector(waiting_)) {
                if (auto aligned = alignByClocks(parts_[index], parts_[member])) {
                    aligned->shift += placements_[member].shift;
                    placements_[index] = std::move(*aligned);
                    members.push_back(index);
                    std::erase(waiting_, index);
                }
            }
        }
        return members;
    }

    const std::vector<Part>& parts_;
    std::vector<Placement> placements_;
    std::vector<std::size_t> waiting_;
};

using Switches = std::span<const ContextSwitch>;

constexpr std::size_t kRun = 24;
/// Each tool converts the GPU's clock by itself, and rounds differently.
constexpr Nanos kMostMisfit = 200 * kRun;

Switches within(Switches switches, Span span) {
    const auto first = std::ranges::lower_bound(switches, span.start, {}, &ContextSwitch::time);
    return {first, std::ranges::lower_bound(first, switches.end(), span.end, {}, &ContextSwitch::time)};
}

/// How much the times between their records differ, in all.
Nanos misfitOf(Switches a, Switches b) {
    Nanos misfit = 0;
    for (std::size_t index = 1; index < kRun; ++index) {
        misfit += std::min(
            kSecond, std::abs((a[index].time - a[index - 1].time) - (b[index].time - b[index - 1].time)));
    }
    return misfit;
}

std::optional<Nanos> lagOf(Switches own, Switches others, Nanos shift) {
    const Switches both = within(own, {others.front().time - shift, others.back().time - shift + 1});
    if (both.size() < kRun) {
        return std::nullopt;
    }
    const Switches run = both.subspan((both.size() - kRun) / 2, kRun);
    const Switches near =
        within(others, {run.front().time + shift - kSecond, run.back().time + shift + kSecond});
    Nanos best = kSecond;
    Nanos runnerUp = kSecond;
    Nanos lag = 0;
    for (std::size_t first = 0; first + kRun <= near.size(); ++first) {
        const Nanos misfit = misfitOf(run, near.subspan(first));
        runnerUp = std::min(runnerUp, std::max(misfit, best));
        if (misfit < best) {
            best = misfit;
            lag = near[first].time - run.front().time - shift;
        }
    }
    return best <= kMostMisfit && runnerUp > 4 * best ? std::optional(lag) : std::nullopt;
}

}  // namespace

bool isOneMachine(const Part& a, const Part& b) {
    return agreeOn(a, b, facts::kHost) || agreeOn(a, b, facts::kBootId) ||
           std::ranges::any_of(a.trace.catalog().gpus(), [&](const Gpu& gpu) {
               return !gpu.uuid.empty() && std::ranges::count(b.trace.catalog().gpus(), gpu.uuid, &Gpu::uuid);
           });
}

std::vector<Placement> place(const std::vector<Part>& parts) { return Placer(parts).run(); }

std::optional<Nanos> lagOfCommonSwitches(const Trace& own, const Trace& other, Nanos shift,
                                         std::optional<std::int64_t> pid) {
    const auto keyOf = [](const Trace& trace, const GpuProcess& gpuProcess) {
        return std::pair(trace.catalog().processes()[gpuProcess.process()].pid,
                         trace.catalog().gpus()[gpuProcess.gpu()].uuid);
    };
    std::map<std::pair<std::int64_t, std::string>, Switches> others;
    for (const GpuProcess& gpuProcess : other.gpuProcesses()) {
        if (!gpuProcess.switches().empty()) {
            others.emplace(keyOf(other, gpuProcess), gpuProcess.switches());
        }
    }
    for (const GpuProcess& gpuProcess : own.gpuProcesses()) {
        const auto twin = others.find(keyOf(own, gpuProcess));
        if (twin != others.end() && pid.value_or(twin->first.first) == twin->first.first) {
            if (const auto lag = lagOf(gpuProcess.switches(), twin->second, shift)) {
                return lag;
            }
        }
    }
    return std::nullopt;
}

}  // namespace slicescope
