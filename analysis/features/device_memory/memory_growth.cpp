#include "analysis/features/device_memory/memory_growth.h"

#include <fmt/format.h>

#include "analysis/features/device_memory/device_use.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

/// A cache that fills up or a single late allocation lifts fewer of so many parts of a run than a leak does.
constexpr std::size_t kParts = 5;

/// The lowest use in each part of the frames, which leaves out what a frame frees again.
std::array<DeviceUse::Level, kParts> floorsOf(const DeviceUse& use, std::span<const Frame> frames) {
    std::array<DeviceUse::Level, kParts> floors;
    for (std::size_t part = 0; part < kParts; ++part) {
        const std::size_t next = frames.size() * (part + 1) / kParts;
        const Span span{frames[frames.size() * part / kParts].start,
                        next < frames.size() ? frames[next].start : frames.back().start + 1};
        floors[part] = std::ranges::min(use.levelsIn(span), {}, &DeviceUse::Level::used);
        floors[part].start = std::max(floors[part].start, span.start);
    }
    return floors;
}

std::string describeCulprit(const Scope& scope, const DeviceUse& use, Span span) {
    const std::vector<SiteUse> sites = findSites(scope, use, span, {span.start, span.end});
    const SiteUse* most = nullptr;
    for (const SiteUse& site : sites) {
        if (site.allocations > 0 &&
            (most == nullptr || site.bytes[1] - site.bytes[0] > most->bytes[1] - most->bytes[0])) {
            most = &site;
        }
    }
    if (most == nullptr || (most->site.empty() && most->range.empty())) {
        return "";
    }
    const std::string bytes = formatBytes(most->bytes[1] - most->bytes[0]);
    // A cache grows wherever it happens to run dry, which need not be where its blocks are kept.
    if (most->library.starts_with("libc10_cuda") && !most->isPooled) {
        return fmt::format(
            " {} of it went into PyTorch's cache, which does not show who keeps the tensors. A trace of "
            "torch.profiler with profile_memory=True does.",
            bytes);
    }
    return fmt::format(
        " {} of it was allocated{}{}.", bytes,
        most->site.empty() ? "" : " by " + shortKernelName(most->site) + " in " + most->library,
        most->range.empty() ? "" : " within \"" + elided(most->range, 60) + "\"");
}

std::optional<Finding> growthOf(const Scope& scope, const DeviceUse& use, const FrameSeries& series) {
    const auto frames = startingIn(series.steady(), scope.range);
    if (frames.size() < kParts) {
        return std::nullopt;
    }
    const auto floors = floorsOf(use, frames);
    const std::int64_t growth = floors.back().used - floors.front().used;
    const auto levelsOff = [&](const DeviceUse::Level& before, const DeviceUse::Level& after) {
        // A fifth of an even share.
        return after.used - before.used <= std::max<std::int64_t>(0, growth / std::int64_t{5 * (kParts - 1)});
    };
    if (std::ranges::adjacent_find(floors, levelsOff) != floors.end()) {
        return std::nullopt;
    }
    const Span span{floors.front().start, floors.back().start};
    const std::int64_t count = std::max<std::int64_t>(1, std::ssize(startingIn(frames, span)));
    Finding finding{.id = "memory_growth", .process = use.process, .worst = span, .costsTime = false};
    finding.message = fmt::format(
        "The device memory of {} climbs frame after frame, by about {} each: from {} to {} over {}.{}",
        scope.trace.processLabel(use.process), formatBytes(growth / count), formatBytes(floors.front().used),
        formatBytes(floors.back().used), counted(count, "frame"), describeCulprit(scope, use, span));
    finding.advice =
        "Free what each frame allocates, or allocate it once and use it again. In PyTorch, look for tensors "
        "that are "
        "kept in a list, such as a loss without .item(). A cache that is still filling, such as a language "
        "model's, "
        "looks the same: a longer recording shows whether it levels off.";
    return finding;
}

}  // namespace

std::vector<Finding> findMemoryGrowth(const Scope& scope, std::span<const Finding> /*earlier*/) {
    std::vector<Finding> findings;
    for (const DeviceUse& use : deviceUsesOf(scope)) {
        const auto series = std::ranges::find(framesOf(scope), use.process, &FrameSeries::process);
        if (auto finding = series != framesOf(scope).end() ? growthOf(scope, use, *series) : std::nullopt) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

}  // namespace slicescope
