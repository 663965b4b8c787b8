#include <fmt/format.h>

#include <set>

#include "analysis/features/sharing/overlaps.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/sharing/sharing_types.h"
#include "analysis/model/left_out.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

std::string describeOwnOverlaps(const Scope& scope, GpuId gpu, std::int64_t kernels) {
    Nanos longest = 0;
    for (const GpuProcessId id : scope.trace.gpuProcessesOn(gpu)) {
        const std::optional<Nanos> own =
            usageOf(scope)[id].concurrent == 0 ? 0 : longestOverlapWithinStreams(scope.trace.gpuProcess(id));
        if (!own) {
            return fmt::format(" {} really ran beside another of the same process.",
                               counted(kernels, "kernel"));
        }
        longest = std::max(longest, *own);
    }
    // One kernel's tail beside the next one's start is no news.
    constexpr Nanos kLeastOfNote = 10'000;
    return longest < kLeastOfNote ? ""
                                  : fmt::format(
                                        " Within one stream, {} overlapped another by at most {}, as a "
                                        "dependent launch or a graph allows.",
                                        counted(kernels, "kernel"), formatDuration(longest));
}

std::string describeVerdict(const Scope& scope, GpuId gpu) {
    std::set<GpuProcessId> users;
    std::int64_t concurrent = 0;
    std::int64_t interleaved = 0;
    for (const GpuProcessId id : scope.trace.gpuProcessesOn(gpu)) {
        if (!scope.trace.gpuProcess(id).kernels().empty()) {
            users.insert(id);
        }
        for (const auto& [rival, wait] : usageOf(scope)[id].waitedFor) {
            if (wait.inKernels > 0) {
                users.insert(rival);
            }
        }
        concurrent += usageOf(scope)[id].concurrent;
        interleaved += usageOf(scope)[id].interleaved;
    }
    std::vector<std::string> labels;
    std::vector<std::string> mpsClients;
    for (const GpuProcessId id : users) {
        labels.push_back(scope.labelOf(id));
        const auto sharesContext = [&](GpuProcessId other) {
            return other != id && other != kNone &&
                   sharingOf(scope).of(other).group == sharingOf(scope).of(id).group;
        };
        if (id != kNone && std::ranges::any_of(users, sharesContext)) {
            mpsClients.push_back(labels.back());
        }
    }
    const std::string who = listed(labels);
    const std::string where = scope.trace.gpuLabel(gpu);
    const std::string streams = concurrent == 0 ? "" : describeOwnOverlaps(scope, gpu, concurrent);
    switch (sharingOf(scope).gpus[gpu].verdict) {
        case Verdict::Unknown: return fmt::format("No kernel ran on {}.", where);
        case Verdict::SingleProcess:
            if (!leftOutOf(scope.trace, gpu).empty()) {
                return fmt::format("{} ran kernels on {}.{}", who, where, streams);
            }
            return fmt::format("{} is the only process seen to run kernels on {}.{}", who, where, streams);
        case Verdict::TookTurns:
            return fmt::format("{} took turns on {}, and no kernel was interrupted.{}", who, where, streams);
        case Verdict::Concurrent:
            return fmt::format("{} really ran at the same time on {}, as under MPS: {} overlap another.", who,
                               where, counted(concurrent, "kernel"));
        case Verdict::TimeSliced: break;
    }
    std::string text =
        mpsClients.empty()
            ? fmt::format("{} took turns on {}, and never ran at the same time.", who, where)
            : fmt::format(
                  "{} shared {}. {} ran at the same time, as under MPS, and took turns with the rest.", who,
                  where, listed(mpsClients));
    if (interleaved > 0) {
        text += fmt::format(
            " {} only seem to overlap another process's, because a kernel's span includes the "
            "time that it was switched out.",
            counted(interleaved, "kernel"));
    }
    return mpsClients.empty() ? text + streams : text;
}

std::string describeLeftOut(const Trace& trace, const std::set<ProcessId>& rivals) {
    std::vector<std::string> labels;
    labels.reserve(rivals.size());
    for (const ProcessId rival : rivals) {
        labels.push_back(trace.processLabel(rival));
    }
    return fmt::format(" {} used that GPU too, with work that was cut from this trace.", listed(labels));
}

std::string describeSlices(const Scope& scope, GpuId gpu) {
    const TimeSlice& whole = sharingOf(scope).gpus[gpu].timeSlice;
    if (!whole.differsByProcess) {
        return describeTimeSlice(whole);
    }
    std::vector<std::string> slices;
    for (const GpuProcessId id : scope.trace.gpuProcessesOn(gpu)) {
        const TimeSlice& own = sharingOf(scope).of(id).timeSlice;
        slices.push_back(fmt::format(
            "{} for {}",
            own.known() ? fmt::format("{} ({})", formatDuration(own.slice), nameOf(own.source)) : "unknown",
            scope.labelOf(id)));
    }
    return fmt::format("The time slice differs by process: {}.", listed(slices));
}

std::string describeLosses(const Scope& scope, GpuId gpu) {
    std::vector<std::pair<Nanos, std::string>> sentences;
    Usage all;
    for (const GpuProcessId id : scope.trace.gpuProcessesOn(gpu)) {
        const Usage& usage = usageOf(scope)[id];
        const Nanos lost = usage.lost();
        std::vector<std::string> parts;
        parts.reserve(usage.waitedFor.size());
        for (const auto& [rival, wait] : usage.waitedFor) {
            parts.push_back(fmt::format("{} to {}", formatDuration(wait.total()), scope.labelOf(rival)));
        }
        all.guessed += usage.guessed;
        all.held += usage.held;
        if (lost > 0 && scope.shows(id)) {
            const std::string verbs = usage.isWithheld()
                                          ? "lost at least"
                                          : fmt::format("ran for {} and lost", formatDuration(usage.onGpu));
            sentences.emplace_back(lost, fmt::format("{} {} {}.", scope.labelOf(id), verbs, listed(parts)));
        }
    }
    constexpr std::size_t kMostSentences = 4;
    std::ranges::sort(sentences, std::greater());
    std::string text;
    for (const auto& [lost, sentence] :
         std::span(sentences).first(std::min(sentences.size(), kMostSentences))) {
        text += (text.empty() ? "" : " ") + sentence;
    }
    if (all.isRough()) {
        text += fmt::format(
            " These figures are rough: for {} of the time, no kernel shows who had the GPU, and it was "
            "shared out evenly.",
            formatPercent(fractionOf(all.guessed, all.held)));
    }
    return text;
}

bool isDescribed(const Scope& scope, GpuId gpu) {
    const auto isShown = [&](GpuProcessId id) { return scope.shows(id); };
    return sharingOf(scope).gpus[gpu].verdict != Verdict::Unknown &&
           std::ranges::any_of(scope.trace.gpuProcessesOn(gpu), isShown);
}

}  // namespace

std::string describeTimeSlice(const TimeSlice& slice) {
    if (!slice.known()) {
        return "The time slice is unknown. " + slice.reason;
    }
    if (slice.source == Source::Given) {
        return fmt::format("The time slice is taken to be {}. {}", formatDuration(slice.slice), slice.reason);
    }
    const bool split = slice.splitsDeadTime;
    const std::string low = formatDuration(slice.low);
    const std::string high = formatDuration(slice.high);
    std::string text = fmt::format("The time slice is {}{}, {} over {}.", formatDuration(slice.slice),
                                   low == high ? "" : fmt::format(" ({} to {})", low, high),
                                   slice.source == Source::Inferred ? "inferred from kernel times"
                                   : split ? "measured by a kernel that watched the clock"
                                           : "measured by the GPU's switch records",
                                   counted(slice.samples, "stay"));
    if (slice.switchCost) {
        text += fmt::format(" A switch takes {}{}, which makes a turn {}.", split ? "about " : "",
                            formatDuration(*slice.switchCost), formatDuration(*slice.turn()));
    }
    return text;
}

std::vector<std::string> describeSharing(const Scope& scope) {
    std::vector<std::string> paragraphs;
    for (GpuId gpu = 0; gpu < sharingOf(scope).gpus.size(); ++gpu) {
        const Verdict verdict = sharingOf(scope).gpus[gpu].verdict;
        if (!isDescribed(scope, gpu)) {
            continue;
        }
        paragraphs.push_back(describeVerdict(scope, gpu));
        if (const auto rivals = leftOutOf(scope.trace, gpu); !rivals.empty()) {
            paragraphs.back() += describeLeftOut(scope.trace, rivals);
        }
        if (verdict == Verdict::TimeSliced || verdict == Verdict::TookTurns) {
            paragraphs.push_back(describeSlices(scope, gpu));
        }
        paragraphs.push_back(describeLosses(scope, gpu));
    }
    paragraphs.push_back(withheldNote(scope));
    return paragraphs;
}

std::vector<std::string> describeLackOfKernels(const Scope& scope) {
    if (std::ranges::any_of(allIds<GpuId>(scope.trace.catalog().gpus().size()),
                            [&](GpuId gpu) { return isDescribed(scope, gpu); })) {
        return {};
    }
    return {scope.shown.empty() ? "The trace holds no kernel, so it cannot tell how the GPU was shared."
                                : "The trace holds no kernel of the processes that --pid names."};
}

}  // namespace slicescope
