#include "analysis/features/host/workers.h"

#include "analysis/model/statistics.h"

namespace slicescope::host {
namespace {

template <class Key>
std::pair<Key, Nanos> largestOf(const std::map<Key, Nanos>& times) {
    return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
}

}  // namespace

std::vector<Worker> workersDuring(const Trace& trace, const std::vector<ThreadHistory>& histories,
                                  ThreadId waiter, const SpanSet& time) {
    constexpr double kLeastBusy = 0.15;
    const Catalog& catalog = trace.catalog();
    const ProcessId process = catalog.processOf(waiter);
    std::vector<Worker> workers;
    for (ThreadId thread = 0; thread < histories.size(); ++thread) {
        const ProcessId owner = catalog.processOf(thread);
        if (thread == waiter || histories[thread].running.empty() ||
            (owner != process && catalog.fact(owner, facts::kWorkerOf) != catalog.processes()[process].pid)) {
            continue;
        }
        Nanos ran = 0;
        for (const Span& span : histories[thread].running.spans()) {
            ran += time.coverage(span);
        }
        if (const double busy = fractionOf(ran, time.coverage(kAllTime)); busy >= kLeastBusy) {
            workers.push_back({thread, busy});
        }
    }
    std::ranges::stable_sort(workers, std::greater(), &Worker::busy);
    return workers;
}

std::string MainWork::label() const { return site.label() + (callee.empty() ? "" : ", mostly in " + callee); }

void SiteTally::add(StackId stack, Nanos time) { stacks_[stack] += time; }

std::vector<std::pair<MainWork, Nanos>> SiteTally::ranked() const {
    struct OfFunction {
        Nanos time = 0;
        std::map<int, Nanos> lines;
        std::map<std::string, Nanos> callees;
    };
    std::map<std::pair<std::string, std::string>, OfFunction> functions;
    for (const auto& [stack, time] : stacks_) {
        const Site site = index_.siteOf(stack);
        OfFunction& function = functions[{site.function, site.file}];
        function.time += time;
        function.lines[site.line] += time;
        function.callees[index_.calleeOf(stack)] += time;
    }
    std::vector<std::pair<MainWork, Nanos>> all;
    for (const auto& [name, function] : functions) {
        auto [callee, time] = largestOf(function.callees);
        if (2 * time <= function.time) {
            // No one function of a package may have most of it.
            std::map<std::string, Nanos> packages;
            for (const auto& [other, part] : function.callees) {
                packages[other.substr(0, other.find("'s "))] += part;
            }
            std::tie(callee, time) = largestOf(packages);
        }
        all.push_back({{{name.first, name.second, largestOf(function.lines).first},
                        2 * time > function.time ? callee : ""},
                       function.time});
    }
    std::ranges::stable_sort(all, std::greater(), [](const auto& entry) { return entry.second; });
    return all;
}

MainWork mainWorkOf(const Analysis& analysis, std::span<const ThreadId> threads, Span range) {
    SiteTally tally(stackIndexOf(analysis));
    for (const ThreadId thread : threads) {
        for (const StackSample& sample : historiesOf(analysis)[thread].samplesIn(range)) {
            if (!isSleeping(sample.state) && sample.stack != 0) {
                tally.add(sample.stack, 1);
            }
        }
    }
    const auto ranked = tally.ranked();
    return ranked.empty() ? MainWork{} : ranked.front().first;
}

}  // namespace slicescope::host
