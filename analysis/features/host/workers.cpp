#include "analysis/features/host/workers.h"

#include "analysis/features/host/call_origins.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope::host {
namespace {

template <class Key>
std::pair<Key, Nanos> largestOf(const std::map<Key, Nanos>& times) {
    return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
}

/// Takes times by StackIndex::calleeOf().
std::string describeLibraries(const std::map<std::string, Nanos>& callees, Nanos total) {
    std::map<std::string, Nanos> packages;
    for (const auto& [callee, time] : callees) {
        packages[callee.substr(0, callee.find("'s "))] += time;
    }
    for (const auto& [name, time] : {largestOf(callees), largestOf(packages)}) {
        if (2 * time > total) {
            return name.empty() ? "" : "mostly in " + name;
        }
    }
    packages.erase("");
    std::vector<std::string> parts;
    for (; !packages.empty() && 5 * largestOf(packages).second >= total;
         packages.erase(largestOf(packages).first)) {
        parts.push_back(largestOf(packages).first + " (" +
                        formatPercent(fractionOf(largestOf(packages).second, total)) + ")");
    }
    return parts.empty() ? "" : "in " + listed(parts);
}

}  // namespace

std::vector<Worker> workersDuring(const Trace& trace, const std::vector<ThreadHistory>& histories,
                                  ThreadId waiter, const SpanSet& time) {
    constexpr double kLeastBusy = 0.15;
    const Catalog& catalog = trace.catalog();
    const ProcessId process = catalog.processOf(waiter);
    const Nanos whole = time.coverage(kAllTime);
    std::vector<Worker> workers;
    for (ThreadId thread = 0; thread < histories.size(); ++thread) {
        const ProcessId owner = catalog.processOf(thread);
        if (thread == waiter || histories[thread].running.empty() ||
            (owner != process && catalog.fact(owner, facts::kWorkerOf) != catalog.processes()[process].pid)) {
            continue;
        }
        const auto partIn = [&](ThreadState state) {
            Nanos sum = 0;
            for (const Stretch& stretch : histories[thread].stretches) {
                sum += stretch.state == state ? time.coverage(spanOf(stretch)) : 0;
            }
            return fractionOf(sum, whole);
        };
        if (const Worker worker{thread, partIn(ThreadState::Running), partIn(ThreadState::Runnable)};
            worker.busy() >= kLeastBusy) {
            workers.push_back(worker);
        }
    }
    std::ranges::stable_sort(workers, std::greater(), &Worker::busy);
    const double most = workers.empty() ? 0 : workers[0].busy();
    std::erase_if(workers, [most](const Worker& worker) { return worker.busy() < most / 3; });
    return workers;
}

std::string MainWork::label() const { return site.label() + (libraries.empty() ? "" : ", " + libraries); }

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
        const Nanos ownTime = function.callees.contains("") ? function.callees.at("") : 0;
        all.emplace_back(MainWork{{name.first, name.second, largestOf(function.lines).first},
                                  describeLibraries(function.callees, function.time),
                                  2 * ownTime < function.time},
                         function.time);
    }
    std::ranges::stable_sort(all, std::greater(), [](const auto& entry) { return entry.second; });
    return all;
}

MainWork mainWorkOf(const Analysis& analysis, std::span<const ThreadId> threads, Span range) {
    SiteTally tally(stackIndexOf(analysis));
    Nanos samples = 0;
    bool hasOwnCode = false;
    for (const ThreadId thread : threads) {
        for (const StackSample& sample : historiesOf(analysis)[thread].samplesIn(range)) {
            if (!isSleeping(sample.state) && sample.stack != 0) {
                const StackId stack = callOriginsOf(analysis).at(thread, sample.time, sample.stack).main();
                tally.add(stack, 1);
                ++samples;
                hasOwnCode |= stackIndexOf(analysis).ownFrameOf(stack) != 0;
            }
        }
    }
    const auto ranked = tally.ranked();
    // A library's thread is all over the place, and its commonest function says nothing of it.
    return ranked.empty() || (!hasOwnCode && 2 * ranked.front().second < samples) ? MainWork{}
                                                                                  : ranked.front().first;
}

}  // namespace slicescope::host
