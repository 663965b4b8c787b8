#include <algorithm>
#include <cstdlib>

#include "analysis/io/load/placement.h"

namespace slicescope {
namespace {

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
