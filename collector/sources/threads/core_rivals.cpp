#include "collector/sources/threads/core_rivals.h"

#include "collector/base/monotonic_clock.h"
#include "collector/platform/processes.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {

void CoreRivals::readLog(Core& core) {
    constexpr Nanos kKept = 2 * kSecond;
    std::vector<CpuSwitch> switches;
    if (core.log && core.log->read(switches) > 0) {
        core.handOvers.clear();
    }
    std::ranges::copy_if(switches, std::back_inserter(core.handOvers),
                         [](const CpuSwitch& one) { return one.kind != CpuSwitch::Kind::In; });
    while (core.handOvers.size() > 1 && core.handOvers[1].time < core.handOvers.back().time - kKept) {
        core.handOvers.pop_front();
    }
}

void CoreRivals::catchUp() {
    for (auto& [cpu, core] : cores_) {
        readLog(core);
    }
}

Rival CoreRivals::during(const SeenSpan& wait) {
    constexpr Nanos kWorthALog = 2'000'000;
    if (!seesWholeCpus_ || wait.cpu == kNone) {
        return {};
    }
    Core& core = cores_[wait.cpu];
    if (core.waited += wait.end - wait.start; !core.log && core.waited >= kWorthALog) {
        core.log = SwitchLog::ofCpu(wait.cpu);
        core.waited = 0;
    }
    readLog(core);
    std::map<std::pair<pid_t, pid_t>, Nanos> held;
    Nanos until = wait.end;
    for (auto change = std::make_reverse_iterator(
             std::ranges::lower_bound(core.handOvers, wait.end, {}, &CpuSwitch::time));
         change != core.handOvers.rend() && until > wait.start; until = change++->time) {
        held[{change->otherPid, change->otherTid}] += until - std::max(change->time, wait.start);
    }
    const auto most = std::ranges::max_element(held, {}, [](const auto& entry) { return entry.second; });
    return most != held.end() && 4 * most->second > wait.end - wait.start
               ? named(most->first.first, most->first.second)
               : Rival{};
}

Rival CoreRivals::now(pid_t waiter, std::uint32_t cpu) {
    for (const bool isFresh : {false, true}) {
        if (isFresh && monotonicNow() >= nextSearch_) {
            findBusyThreads();
        } else if (isFresh) {
            break;
        }
        for (auto& [tid, seen] : busy_) {
            if (const ProcStat stat(taskFolder(seen.first, tid));
                tid != waiter && stat.state == 'R' && stat.cpu == cpu) {
                seen.second = monotonicNow();
                return named(seen.first, tid);
            }
        }
    }
    return {};
}

void CoreRivals::findBusyThreads() {
    constexpr std::size_t kMostKnown = 48;
    const Nanos start = monotonicNow();
    std::erase_if(busy_, [start](const auto& entry) { return entry.second.second < start - 2 * kSecond; });
    for (const pid_t pid : allProcesses()) {
        for (const pid_t tid : pid != getpid() ? threadsOf(pid) : std::vector<pid_t>()) {
            if (busy_.size() < kMostKnown && ProcStat(taskFolder(pid, tid)).state == 'R') {
                busy_[tid] = {pid, start};
            }
        }
    }
    // It reads a file for each thread of the machine.
    nextSearch_ = start + std::max(kSecond / 10, 50 * (monotonicNow() - start));
}

Rival CoreRivals::named(pid_t pid, pid_t tid) {
    constexpr std::size_t kMostNames = 4096;
    if (pid == 0) {
        return {};
    }
    if (names_.size() == kMostNames) {
        names_.clear();
    }
    const auto [entry, isNew] = names_.try_emplace(pid);
    if (isNew) {
        entry->second =
            argumentsOf(pid).empty() ? firstLineOf(procFolder(pid) + "/comm") : programNameOf(pid);
    }
    return {pid, tid, entry->second.empty() ? "process" : entry->second};
}

}  // namespace slicescope
