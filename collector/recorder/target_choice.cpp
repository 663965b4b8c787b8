#include "collector/recorder/target_choice.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "collector/attach/target.h"
#include "collector/base/error.h"
#include "collector/platform/processes.h"

namespace slicescope {
namespace {

std::vector<pid_t> processesNamed(const std::string& name) {
    std::vector<pid_t> pids = allProcesses();
    std::erase_if(pids, [&](pid_t pid) { return pid == getpid() || !goesByName(pid, name); });
    return pids;
}

/// A data loader's workers have their parent's name and libraries, and cannot use CUDA. The driver's own
/// threads tell which process has started it.
std::vector<pid_t> cudaUsersAmong(std::vector<pid_t> pids) {
    std::erase_if(pids, [](pid_t pid) { return !attach::hasLoadedCuda(pid) || isRecorder(pid); });
    const auto lacksDriverThread = [](pid_t pid) { return !hasThreadNamed(pid, "cuda"); };
    if (!std::ranges::all_of(pids, lacksDriverThread)) {
        std::erase_if(pids, lacksDriverThread);
    }
    std::erase_if(pids, [&](pid_t pid) {
        const ProcStat stat(procFolder(pid));
        return lacksDriverThread(pid) && stat.isForkWithoutExec && attach::hasLoadedCuda(stat.parent);
    });
    return pids;
}

std::string listOf(const std::vector<pid_t>& pids) {
    std::string text;
    for (const pid_t pid : pids) {
        text += (text.empty() ? "" : ", ") + labelOf(pid);
    }
    return text;
}

}  // namespace

std::vector<pid_t> findCudaProcesses() { return cudaUsersAmong(allProcesses()); }

std::optional<pid_t> asPid(const std::string& word) {
    pid_t pid = 0;
    const auto [rest, failure] = std::from_chars(word.data(), word.data() + word.size(), pid);
    return failure == std::errc() && rest == word.data() + word.size() && pid > 0 ? std::optional(pid)
                                                                                  : std::nullopt;
}

std::vector<pid_t> findCudaProcessesNamed(const std::string& name) {
    return cudaUsersAmong(processesNamed(name));
}

std::string explainNoCudaProcess() {
    return geteuid() == 0 ? "no process uses CUDA. Start one" : "no process of this user uses CUDA. Use sudo";
}

std::optional<pid_t> findTarget(const std::string& word) {
    if (const std::optional<pid_t> pid = asPid(word)) {
        if (!attach::hasLoadedCuda(*pid) && mayInspect(*pid)) {
            return std::nullopt;
        }
        attach::checkTarget(*pid);
        return pid;
    }
    const std::vector<pid_t> users = findCudaProcessesNamed(word);
    if (users.size() > 1) {
        throw Error("'" + word + "' fits " + std::to_string(users.size()) +
                    " CUDA processes: " + listOf(users) + ". Give the pids of those that you want.");
    }
    if (users.empty()) {
        return std::nullopt;
    }
    attach::checkTarget(users.front());
    return users.front();
}

pid_t requireTarget(const std::string& word) {
    if (const std::optional<pid_t> found = findTarget(word)) {
        return *found;
    }
    const std::optional<pid_t> pid = asPid(word);
    if (const std::vector<pid_t> unfit = pid ? std::vector{*pid} : processesNamed(word); !unfit.empty()) {
        attach::checkTarget(unfit.front());
        // It has loaded CUDA just now, or is the fork of a program that goes by another name.
        return unfit.front();
    }
    const std::vector<pid_t> others = findCudaProcesses();
    throw Error("no process is named '" + word + "'. " +
                (others.empty() ? "Start it" : "Choose from " + listOf(others)) + ", or pass --wait.");
}

std::string labelOf(pid_t pid) {
    const std::string name = programNameOf(pid);
    return (name.empty() ? "process" : name) + " (" + std::to_string(pid) + ")";
}

}  // namespace slicescope
