#include "collector/sources/process_registry.h"

#include <algorithm>

#include "collector/base/command_text.h"
#include "collector/base/files.h"
#include "collector/platform/processes.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

ProcessId latestWith(const Catalog& catalog, std::int64_t pid) {
    const std::vector<Process>& all = catalog.processes();
    const auto found = std::ranges::find(all.rbegin(), all.rend(), pid, &Process::pid);
    return found == all.rend() ? kNone : static_cast<ProcessId>(all.rend() - found - 1);
}

}  // namespace

ProcessId processForAgent(Catalog& catalog, std::int64_t pid) {
    const ProcessId known = latestWith(catalog, pid);
    if (known == kNone || catalog.fact(known, facts::kTraced) != Traced::No) {
        return catalog.addProcess({pid});
    }
    catalog.setFact(known, facts::kTraced, Traced::Later);
    return known;
}

ProcessRegistry::ProcessRegistry(const std::string& root, Catalog& catalog)
    : proc_(root + "/proc/"), catalog_(catalog) {
    // Linux gives its first pid namespace a fixed number.
    std::error_code error;
    const std::string space = std::filesystem::read_symlink(proc_ + "self/ns/pid", error);
    sharesKernelsPids_ = error || space == "pid:[4026531836]";
}

bool ProcessRegistry::isAlive(std::int64_t pid) const { return pathExists(proc_ + std::to_string(pid)); }

template <class Value>
void ProcessRegistry::forgetEnded(std::map<std::int64_t, Value>& byId) const {
    constexpr std::size_t kBetweenLooks = 1024;
    if (byId.size() % kBetweenLooks == kBetweenLooks - 1) {
        std::erase_if(byId, [this](const auto& entry) { return !isAlive(entry.first); });
    }
}

void ProcessRegistry::meet(std::int64_t pid) {
    if (met_.contains(pid)) {
        return;
    }
    forgetEnded(met_);
    const std::string folder = proc_ + std::to_string(pid);
    const std::vector<std::string> arguments = splitArguments(readFile(folder + "/cmdline"));
    const std::string name = arguments.empty() ? firstLineOf(folder + "/comm") : programName(arguments);
    met_[pid] = {pid, name.empty() ? "process" : name, commandText(arguments)};
}

std::int64_t ProcessRegistry::meetThread(std::int64_t tid) {
    if (tid == 0 || !sharesKernelsPids_) {
        return 0;
    }
    if (!pidOfThread_.contains(tid)) {
        forgetEnded(pidOfThread_);
    }
    std::int64_t& pid = pidOfThread_[tid];
    if (pid == 0) {
        pid = static_cast<std::int64_t>(ProcStatus(proc_ + std::to_string(tid)).number("Tgid"));
    }
    if (pid != 0) {
        meet(pid);
        return pid;
    }
    // It has ended, but its agent may have seen it.
    const auto thread = std::ranges::find(catalog_.threads(), tid, &Thread::tid);
    if (thread != catalog_.threads().end()) {
        return catalog_.processes()[thread->process].pid;
    }
    return find(tid) != kNone ? tid : 0;
}

ProcessId ProcessRegistry::find(std::int64_t pid) const { return latestWith(catalog_, pid); }

ProcessId ProcessRegistry::require(std::int64_t pid) {
    ProcessId process = find(pid);
    if (process == kNone) {
        meet(pid);
        process = catalog_.addProcess(met_[pid]);
        catalog_.setFact(process, facts::kTraced, Traced::No);
    }
    return process;
}

}  // namespace slicescope
