#include "analysis/features/host/thread_history.h"

#include "analysis/model/statistics.h"

namespace slicescope::host {
namespace {

/// Nsight Systems tells only that a thread is off the CPU. Within a call that exists to wait, it sleeps.
bool onlyWaits(const Catalog& catalog, const OsCall& call) {
    const std::string& name = catalog.text(call.name);
    return std::ranges::any_of(
        std::initializer_list<const char*>{"wait", "sleep", "poll", "select", "join", "recv", "accept"},
        [&](const char* part) { return name.find(part) != std::string::npos; });
}

void addOsCall(const Catalog& catalog, const OsCall& call, bool hasStates, ThreadHistory& history) {
    std::vector<Stretch>& all = history.stretches;
    if (!hasStates) {
        if (onlyWaits(catalog, call) && (all.empty() || all.back().end <= call.start)) {
            all.push_back({call.start, call.end, nullptr, call.stack, ThreadState::Asleep});
        }
        return;
    }
    for (auto stretch = std::ranges::lower_bound(all, call.start, {}, &Stretch::start);
         stretch != all.end() && stretch->end <= call.end; ++stretch) {
        if (isSleeping(stretch->state)) {
            stretch->stack = call.stack;
            stretch->state = onlyWaits(catalog, call) ? ThreadState::Asleep : stretch->state;
        }
    }
}

void addStacksOfSleeps(ThreadHistory& history) {
    const Stretch* before = nullptr;
    for (Stretch& stretch : history.stretches) {
        if (isSleeping(stretch.state) && stretch.stack == 0) {
            for (const StackSample& sample : history.samplesIn(spanOf(stretch))) {
                stretch.stack = isSleeping(sample.state) && sample.stack != 0 ? sample.stack : stretch.stack;
            }
            // A long sleep is stored in parts of a second.
            if (stretch.stack == 0 && before != nullptr && before->end == stretch.start &&
                spanOf(*before).length() >= kSecond && before->state == stretch.state) {
                stretch.stack = before->stack;
            }
        }
        before = &stretch;
    }
}

Nanos usualSpacing(std::span<const StackSample> samples) {
    std::vector<Nanos> steps;
    for (std::size_t index = 1; index < samples.size(); ++index) {
        steps.push_back(samples[index].time - samples[index - 1].time);
    }
    return steps.empty() ? 0 : median(steps);
}

std::vector<ThreadHistory> findHistories(const Analysis& analysis) {
    const Catalog& catalog = analysis.trace.catalog();
    std::vector<ThreadHistory> histories(catalog.threads().size());
    for (const ProcessId process : allIds<ProcessId>(catalog.processes().size())) {
        const HostProcess& host = analysis.trace.host(process);
        for (const ThreadSpan& span : host.events<ThreadSpan>()) {
            std::vector<Stretch>& stretches = histories[span.thread].stretches;
            const Nanos start = stretches.empty() ? span.start : std::max(span.start, stretches.back().end);
            if (start < span.end) {
                stretches.push_back({start, span.end, &span, 0, span.state});
            }
        }
        for (const StackSample& sample : host.events<StackSample>()) {
            histories[sample.thread].samples.push_back(sample);
        }
        for (const OsCall& call : host.events<OsCall>()) {
            addOsCall(catalog, call, !host.events<ThreadSpan>().empty(), histories[call.thread]);
        }
    }
    for (ThreadId thread = 0; thread < histories.size(); ++thread) {
        ThreadHistory& history = histories[thread];
        if (history.empty()) {
            continue;
        }
        const std::optional<Nanos> period = catalog.fact(catalog.processOf(thread), facts::kSamplePeriod);
        history.period = std::clamp<Nanos>(period ? *period : usualSpacing(history.samples), 0, kSecond);
        history.samplesSleeps = period.has_value();
        history.isPolled =
            catalog.fact(catalog.processOf(thread), facts::kThreadStates) == StateSource::Polling;
        addStacksOfSleeps(history);
        for (const Stretch& stretch : history.stretches) {
            if (stretch.state == ThreadState::Running) {
                history.running.append(spanOf(stretch));
            }
        }
    }
    return histories;
}

}  // namespace

std::span<const StackSample> ThreadHistory::samplesIn(Span range) const {
    const auto first = std::ranges::lower_bound(samples, range.start, {}, &StackSample::time);
    return {first, std::ranges::lower_bound(first, samples.end(), range.end, {}, &StackSample::time)};
}

const Stretch* ThreadHistory::at(Nanos time) const {
    const auto found = touching<Stretch>(stretches, {time, time + 1});
    return found.empty() ? nullptr : &found.front();
}

const std::vector<ThreadHistory>& historiesOf(const Analysis& analysis) {
    return analysis.once(findHistories);
}

bool hasHostRecords(const Trace& trace, ProcessId process) {
    const HostProcess& host = trace.host(process);
    return !host.events<ThreadSpan>().empty() || !host.events<StackSample>().empty() ||
           !host.events<OsCall>().empty() ||
           (trace.catalog().stacks().all().size() > 1 &&
            std::ranges::any_of(
                host.calls(), [&](const Call& call) { return trace.catalog().stackOf(call.function) != 0; }));
}

std::string threadLabel(const Catalog& catalog, ThreadId thread) {
    const Thread& described = catalog.threads()[thread];
    const Process& process = catalog.processes()[described.process];
    // A thread starts with its maker's name.
    const bool isPlain = described.name.empty() || process.name.starts_with(described.name) ||
                         described.name.starts_with("python") || described.name == "pt_main_thread";
    return (described.tid == process.pid ? "main thread " : "thread ") + std::to_string(described.tid) +
           (isPlain ? "" : " \"" + printable(described.name) + '"');
}

}  // namespace slicescope::host
