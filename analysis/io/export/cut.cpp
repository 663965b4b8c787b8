#include "analysis/io/export/cut.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/model/call_links.h"
#include "analysis/model/left_out.h"
#include "analysis/table/format.h"

namespace slicescope {

Cut::Cut(const Trace& trace, Span range, std::vector<ProcessId> processes)
    : trace_(trace),
      range_(range),
      reach_(range),
      processes_(std::move(processes)),
      isProcessKept_(trace.catalog().processes().size()),
      isLaunchOfKept_(trace.catalog().processes().size()),
      launchesKeptUntil_(trace.catalog().processes().size(), range.end) {
    if (processes_.empty()) {
        processes_ = allIds<ProcessId>(trace.catalog().processes().size());
    }
    std::ranges::sort(processes_);
    processes_.erase(std::unique(processes_.begin(), processes_.end()), processes_.end());
    for (const ProcessId process : processes_) {
        isProcessKept_[process] = true;
        isLaunchOfKept_[process].resize(trace.host(process).calls().size());
    }
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (keeps(gpuProcess.process())) {
            followLaunches(gpuProcess, gpuProcess.kernels());
            followLaunches(gpuProcess, gpuProcess.transfers());
        }
    }
    trace.forEachArray([&](auto events) { events_ += std::ssize(events); });
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        events_ += std::ssize(trace.samples(counter));
    }
}

template <class Work>
void Cut::followLaunches(const GpuProcess& gpuProcess, std::span<const Work> work) {
    const ProcessId process = gpuProcess.process();
    for (const Work& item : work) {
        const Call* const call = gpuProcess.callOf(item);
        if (touches(spanOf(item))) {
            reach_ = reach_.hullWith(spanOf(item));
            if (call != nullptr) {
                isLaunchOfKept_[process][call - trace_.host(process).calls().data()] = true;
            }
        } else if (call != nullptr && item.start >= range_.end) {
            launchesKeptUntil_[process] = std::min(launchesKeptUntil_[process], call->start);
        }
    }
}

bool Cut::isWhole() const {
    return range_ == kAllTime && processes_.size() == trace_.catalog().processes().size();
}

bool Cut::isKept(const Call& call) const {
    const ProcessId process = trace_.catalog().processOf(call);
    return keeps(process) &&
           (touches(spanOf(call)) || isLaunchOfKept_[process][&call - trace_.host(process).calls().data()]);
}

std::vector<ContextSwitch> Cut::narrowed(std::span<const ContextSwitch> switches) const {
    std::vector<ContextSwitch> kept;
    std::map<ContextId, const ContextSwitch*> latestBefore;
    std::set<ContextId> seenAfter;
    for (const ContextSwitch& record : switches) {
        if (record.time < reach_.start) {
            latestBefore[record.context] = &record;
        } else if (record.time < reach_.end || (seenAfter.insert(record.context).second && !record.entered)) {
            kept.push_back(record);
        }
    }
    for (const auto& [context, record] : latestBefore) {
        if (record->entered) {
            kept.insert(std::ranges::upper_bound(kept, record->time, {}, &ContextSwitch::time), *record);
        }
    }
    return kept;
}

std::vector<EventRecord> Cut::narrowed(std::span<const EventRecord> records) const {
    if (records.empty() || !keeps(trace_.catalog().processOf(records.front()))) {
        return {};
    }
    const HostProcess& host = trace_.host(trace_.catalog().processOf(records.front()));
    std::vector<EventRecord> kept(records.begin(), records.end());
    if (range_ != kAllTime) {
        // A record has no time but that of its call.
        CallFinder finder(host.calls());
        std::erase_if(kept, [&](const EventRecord& record) {
            const std::uint32_t call = finder.find(record.correlation, range_.end);
            return call == kNone || !isKept(host.calls()[call]);
        });
    }
    return kept;
}

bool Cut::isActive(const GpuProcess& gpuProcess) const {
    const auto during = [&](const auto& work) { return touches(spanOf(work)); };
    return std::ranges::any_of(gpuProcess.kernels(), during) ||
           std::ranges::any_of(gpuProcess.transfers(), during);
}

std::vector<GpuProcessId> Cut::droppedRivals() const {
    std::set<GpuId> used;
    for (const GpuProcess& gpuProcess : trace_.gpuProcesses()) {
        if (keeps(gpuProcess.process()) && isActive(gpuProcess)) {
            used.insert(gpuProcess.gpu());
        }
    }
    std::vector<GpuProcessId> rivals;
    for (GpuProcessId id = 0; id < trace_.gpuProcesses().size(); ++id) {
        const GpuProcess& gpuProcess = trace_.gpuProcess(id);
        if (!keeps(gpuProcess.process()) && used.contains(gpuProcess.gpu()) && isActive(gpuProcess)) {
            rivals.push_back(id);
        }
    }
    return rivals;
}

std::vector<Problem> Cut::remarks() const {
    if (isWhole()) {
        return {};
    }
    const Span whole = trace_.span();
    std::string message =
        fmt::format("{} is a cut from a trace of {}: only", kSubjectOfCut, formatDuration(whole.length()));
    if (processes_.size() < trace_.catalog().processes().size()) {
        std::vector<std::string> labels;
        labels.reserve(processes_.size());
        for (const ProcessId process : processes_) {
            labels.push_back(trace_.processLabel(process));
        }
        message += " " + listed(labels);
    }
    if (range_ != kAllTime) {
        const Span within = range_.clippedTo(whole);
        message += fmt::format(" from {} to {}", formatDuration(within.start - whole.start),
                               formatDuration(within.end - whole.start));
    }
    std::vector<Problem> remarks{{"cut", 1, message + "."}};
    for (const GpuProcessId id : droppedRivals()) {
        const GpuProcess& rival = trace_.gpuProcess(id);
        remarks.push_back(
            {"rival_left_out", 1,
             fmt::format("{}{}, but the cut leaves its work out. {}",
                         subjectOfRivalLeftOut(trace_, rival.process()), trace_.gpuLabel(rival.gpu()),
                         rival.switches().empty()
                             ? "It has no switch records, so the time lost to it may be understated."
                             : "Its switch records are kept.")});
    }
    return remarks;
}

}  // namespace slicescope
