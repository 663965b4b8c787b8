#include "collector/sources/threads/worker_finder.h"

#include <algorithm>
#include <utility>

#include "collector/base/monotonic_clock.h"
#include "collector/platform/processes.h"

namespace slicescope {

std::vector<WorkerFinder::Worker> WorkerFinder::findNew(const std::set<pid_t>& traced) {
    constexpr std::int64_t kBusyTicks = 3;
    const Nanos start = monotonicNow();
    if (start < nextSearch_ || traced.empty()) {
        return {};
    }
    if (!std::ranges::includes(traced_, traced)) {
        std::erase_if(seen_, [](const auto& entry) { return entry.second.ancestor == 0; });
        traced_.insert(traced.begin(), traced.end());
    }
    const std::vector<pid_t> live = allProcesses();
    std::erase_if(seen_, [&](const auto& entry) { return !std::ranges::binary_search(live, entry.first); });
    nextSearch_ = start + std::max(kSecond / 10, 100 * (monotonicNow() - start));
    std::vector<Worker> workers;
    for (const pid_t pid : live) {
        const auto [entry, isNew] = seen_.try_emplace(pid);
        Seen& seen = entry->second;
        if (isNew) {
            const std::vector<pid_t> line = ancestorsOf(pid);
            const auto nearest = std::ranges::find_first_of(line, traced);
            seen = nearest != line.end() ? Seen{*nearest, ProcStat(procFolder(pid)).cpuTicks} : Seen{};
        } else if (traced.contains(seen.ancestor) && !traced.contains(pid) &&
                   ProcStat(procFolder(pid)).cpuTicks - seen.firstTicks >= kBusyTicks) {
            workers.push_back({pid, std::exchange(seen.ancestor, 0)});
        }
    }
    return workers;
}

}  // namespace slicescope
