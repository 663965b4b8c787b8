#include "collector/platform/processes.h"

#include <unistd.h>

#include <algorithm>

#include "collector/base/command_text.h"
#include "collector/base/files.h"
#include "collector/platform/proc_files.h"

namespace slicescope {
namespace fs = std::filesystem;

std::vector<std::string> argumentsOf(pid_t pid, const fs::path& proc) {
    return splitArguments(readFile(procFolder(pid, proc) + "/cmdline"));
}

std::string programNameOf(pid_t pid, const fs::path& proc) { return programName(argumentsOf(pid, proc)); }

bool isRecorder(pid_t pid, const fs::path& proc) {
    const std::vector<std::string> arguments = argumentsOf(pid, proc);
    return arguments.size() > 1 && baseName(arguments[0]) == "slicescope" &&
           (arguments[1] == "record" || arguments[1] == "attach" || arguments[1] == "top");
}

bool goesByName(pid_t pid, const std::string& name) {
    const std::vector<std::string> arguments = argumentsOf(pid);
    return !arguments.empty() &&
           (programName(arguments) == baseName(name) || baseName(arguments[0]) == baseName(name) ||
            readFile(procFolder(pid) + "/comm") == name + "\n");
}

bool hasThreadNamed(pid_t pid, std::string_view prefix) {
    return std::ranges::any_of(threadsOf(pid), [&](pid_t tid) {
        return tid != pid && readFile(taskFolder(pid, tid) + "/comm").starts_with(prefix);
    });
}

bool mayInspect(pid_t pid) {
    std::error_code denied;
    return !fs::read_symlink(procFolder(pid) + "/exe", denied).empty();
}

pid_t parentOf(pid_t pid, const fs::path& proc) { return ProcStat(procFolder(pid, proc)).parent; }

std::vector<pid_t> ancestorsOf(pid_t pid, const fs::path& proc) {
    std::vector<pid_t> ancestors;
    // Pids that are reused while we read could form a loop.
    while ((pid = parentOf(pid, proc)) > 0 && std::ranges::count(ancestors, pid) == 0) {
        ancestors.push_back(pid);
    }
    return ancestors;
}

bool descendsFromThisProcess(pid_t pid) { return std::ranges::count(ancestorsOf(pid), getpid()) > 0; }

}  // namespace slicescope
