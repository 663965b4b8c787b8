#include "analysis/features/chip/slowdown.h"

#include <map>

#include "analysis/model/statistics.h"

namespace slicescope {
namespace {

constexpr std::int64_t kLeastKernels = 20;
constexpr double kLeastSlowdown = 0.05;

/// The on-GPU times of like kernels.
struct Times {
    std::vector<Nanos> during;
    std::vector<Nanos> outside;
    Nanos longest = 0;
    Span worst;
};

/// Neighbours on the GPU slow a kernel too, and an inferred stay blurs its time.
bool isComparable(KernelFlags flags, const GpuProcessSharing& sharing) {
    return !flags.concurrent && (!flags.preempted || sharing.source == Source::Measured);
}

std::map<LaunchId, Times> gatherTimes(std::span<const Kernel> all, const GpuProcessSharing& sharing,
                                      Span range, const Condition& condition,
                                      const std::vector<SpanSet>& explained) {
    std::map<LaunchId, Times> byLaunch;
    SpanSet::Cursor held(sharing.held);
    for (const Kernel& kernel : startingIn(all, range)) {
        const Span span = spanOf(kernel);
        const auto explains = [&](const SpanSet& set) { return set.coverage(span) > 0; };
        if (span.empty() || !isComparable(sharing.flags[&kernel - all.data()], sharing) ||
            std::ranges::any_of(explained, explains)) {
            continue;
        }
        const Nanos ran = held.coverage(span);
        // Judged at one instant: to demand a whole span on either side would favour the short kernels.
        if (condition.during.contains(span.start)) {
            Times& times = byLaunch[kernel.launch];
            times.during.push_back(ran);
            times.worst = ran > times.longest ? span : times.worst;
            times.longest = std::max(times.longest, ran);
        } else if (condition.outside.contains(span.start)) {
            byLaunch[kernel.launch].outside.push_back(ran);
        }
    }
    return byLaunch;
}

/// Each side's median lies beyond the other's quartile.
bool isClearlyAbove(std::vector<Nanos>& high, std::vector<Nanos>& low) {
    return quantile(high, 0.25) > quantile(low, 0.5) && quantile(high, 0.5) > quantile(low, 0.75);
}

}  // namespace

std::optional<Slowdown> measureSlowdown(const Trace& trace, const Sharing& sharing, GpuProcessId gpuProcess,
                                        Span range, const Condition& condition,
                                        const std::vector<SpanSet>& explained) {
    if (condition.during.empty() || condition.outside.empty()) {
        return std::nullopt;
    }
    Slowdown slowdown;
    slowdown.shares.resize(trace.catalog().launches().size());
    Nanos most = 0;
    for (auto& [launch, times] : gatherTimes(trace.gpuProcess(gpuProcess).kernels(), sharing.of(gpuProcess),
                                             range, condition, explained)) {
        const std::int64_t count = std::ssize(times.during);
        if (count < kLeastKernels || std::ssize(times.outside) < kLeastKernels) {
            continue;
        }
        const Nanos during = quantile(times.during, 0.5);
        const Nanos outside = quantile(times.outside, 0.5);
        // Kernels that got faster count too, so that chance differences cancel.
        const bool differs =
            isClearlyAbove(times.during, times.outside) || isClearlyAbove(times.outside, times.during);
        const Nanos lost = differs ? count * (during - outside) : 0;
        slowdown.cost += lost;
        slowdown.shares[launch] = fractionOf(lost, count * during);
        slowdown.usual += count * outside;
        slowdown.during += count;
        slowdown.outside += std::ssize(times.outside);
        if (lost > most) {
            most = lost;
            slowdown.name = trace.catalog().launches()[launch].name;
            slowdown.medianDuring = during;
            slowdown.medianOutside = outside;
            slowdown.worst = times.worst;
        }
    }
    return fractionOf(slowdown.cost, slowdown.usual) >= kLeastSlowdown ? std::optional(slowdown)
                                                                       : std::nullopt;
}

}  // namespace slicescope
