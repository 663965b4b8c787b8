#include "analysis/features/watch/lookout.h"

#include <fmt/format.h>

#include "analysis/features/device_memory/device_use.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"

namespace slicescope {

Nanos Lookout::wantsFrom(Nanos now) const {
    // A process that is new since the last look is wanted from its start.
    Nanos from = std::min(now, lastLook_) - kSecond;
    for (const auto& [key, followed] : followed_) {
        from = std::min({from, followed.frames.wantsFrom(now), followed.countedUntil - kSecond});
    }
    return from;
}

/// A program that starts again goes on with its series, and namesakes that run together each get their own.
std::string Lookout::freeLabelFor(const std::string& name) {
    for (int number = 1;; ++number) {
        std::string label =
            metrics_.admit("program", number == 1 ? name : fmt::format("{:.56} ({})", name, number));
        const auto hasIt = [&](const auto& entry) { return entry.second.frames.program() == label; };
        if (label == "other" || std::ranges::none_of(followed_, hasIt)) {
            return label;
        }
    }
}

WatchNews Lookout::look(const Analysis& analysis, const std::vector<Seen>& processes, Nanos now,
                        Nanos keptFrom) {
    const Trace& trace = analysis.trace;
    WatchNews news;
    Programs programs;
    std::map<std::pair<Nanos, Nanos>, std::vector<ProcessId>> byRange;
    std::vector<ProcessId> ended;
    bool missesSome = false;
    metrics_.clearGauges();
    for (const auto& [key, watched] : processes) {
        const std::optional<Nanos> end = trace.catalog().fact(watched.process, facts::kRecordingUntil);
        if (!followed_.contains(key)) {
            if (end && *end <= lastLook_) {
                continue;
            }
            const std::string program =
                freeLabelFor(printable(trace.catalog().processes()[watched.process].name));
            followed_.emplace(key, Followed{{key, program, stall_, watched.since}, watched.since});
            news.notices.push_back("watching " + trace.processLabel(watched.process) + ".");
        }
        Followed& followed = followed_.at(key);
        const Nanos arrived =
            std::max(followed.countedUntil, end ? *end : arrivedUntil(trace, watched, now - kLiveLag));
        const Span missed{followed.countedUntil, keptFrom};
        missesSome |= !missed.empty();
        programs[watched.process] = followed.frames.program();
        byRange[{std::exchange(followed.countedUntil, arrived), arrived}].push_back(watched.process);
        followed.frames.look({analysis, watched.process, missed, arrived,
                              watched.isBehind ? arrived : now - kLiveLag, end.has_value()},
                             metrics_, news);
        if (end) {
            followed_.erase(key);
            ended.push_back(watched.process);
        }
    }
    // One may have ended and left what is kept between two looks.
    std::erase_if(followed_, [&](const auto& entry) {
        return std::ranges::count(processes, entry.first, &Seen::key) == 0;
    });
    for (const auto& [range, members] : byRange) {
        countUse(analysis, programs, {range.first, range.second}, members);
    }
    std::ranges::for_each(ended, [&](ProcessId process) { programs.erase(process); });
    setGauges(analysis, programs);
    metrics_.set(Metric::Complete, {}, trace.complete() && !missesSome ? 1 : 0);
    if (missesSome && !std::exchange(hasMissedAny_, true)) {
        news.notices.emplace_back(
            "events had to be forgotten before they were read, so frames go uncounted. Raise --memory.");
    }
    metrics_.readChip(trace, lastLook_ - kSecond);
    std::ranges::stable_sort(news.incidents, {},
                             [](const Incident& incident) { return incident.span.start; });
    lastLook_ = now;
    return news;
}

void Lookout::countUse(const Analysis& analysis, const Programs& programs, Span range,
                       std::span<const ProcessId> processes) {
    const Trace& trace = analysis.trace;
    const auto rivalOf = [&](GpuProcessId rival) -> std::string {
        if (rival == kNone) {
            return "unrecorded";
        }
        const auto known = programs.find(trace.processOf(rival));
        return known != programs.end()
                   ? known->second
                   : metrics_.admit("rival", trace.catalog().processes()[trace.processOf(rival)].name);
    };
    const std::vector<Usage> usages = measureUsage(trace, sharingOf(analysis), range);
    for (const GpuProcessId id : allIds<GpuProcessId>(usages.size())) {
        if (std::ranges::count(processes, trace.processOf(id)) == 0) {
            continue;
        }
        Metrics::Labels labels{{"program", programs.at(trace.processOf(id))},
                               {"gpu", std::to_string(trace.gpuOf(id))}};
        metrics_.add(Metric::GpuTime, labels, secondsOf(usages[id].onGpu));
        metrics_.add(Metric::UnprovenTime, labels, secondsOf(usages[id].unproven));
        metrics_.add(Metric::Kernels, labels, static_cast<double>(usages[id].kernels));
        labels.emplace_back("rival", "");
        for (const auto& [rival, wait] : usages[id].waitedFor) {
            labels.back().second = rivalOf(rival);
            metrics_.add(Metric::LostTime, labels, secondsOf(wait.total()));
        }
    }
}

void Lookout::setGauges(const Analysis& analysis, const Programs& programs) {
    for (const auto& [process, program] : programs) {
        metrics_.set(Metric::Pid, {{"program", program}},
                     static_cast<double>(analysis.trace.catalog().processes()[process].pid));
        if (const std::optional<Nanos> deadline = deadlinesOf(analysis)[process]) {
            metrics_.set(Metric::Deadline, {{"program", program}}, secondsOf(*deadline));
        }
    }
    for (const DeviceUse& use : deviceUsesOf(analysis)) {
        if (programs.contains(use.process) && use.gpu != kNone) {
            metrics_.set(Metric::DeviceMemory,
                         {{"program", programs.at(use.process)}, {"gpu", std::to_string(use.gpu)}},
                         static_cast<double>(use.levels.back().held));
        }
    }
}

}  // namespace slicescope
