#include "collector/platform/processes.h"

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <sstream>

#include "collector/base/command_text.h"
#include "collector/base/text_file.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// Of /proc/PID/stat, counted from 1 as in the manual; 0 if the process has gone.
long long statusField(pid_t pid, int number, const fs::path& proc) {
    // The second is the name, which may hold anything.
    const std::string line = textOf(proc / std::to_string(pid) / "stat");
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    std::string field;
    for (int next = 3; next <= number; ++next) {
        fields >> field;
    }
    return std::atoll(field.c_str());
}

/// Entries of /proc vanish at any time, which is no error.
std::vector<pid_t> numberedEntries(const fs::path& folder) {
    std::vector<pid_t> numbers;
    std::error_code gone;
    for (fs::directory_iterator entry(folder, gone); entry != fs::directory_iterator();
         entry.increment(gone)) {
        if (const pid_t number = std::atoi(entry->path().filename().c_str()); number > 0) {
            numbers.push_back(number);
        }
    }
    std::ranges::sort(numbers);
    return numbers;
}

fs::path procFolder(pid_t pid) { return "/proc/" + std::to_string(pid); }

std::string threadFile(pid_t pid, pid_t thread, const char* name) {
    return textOf(procFolder(pid) / "task" / std::to_string(thread) / name);
}

}  // namespace

std::vector<std::string> argumentsOf(pid_t pid, const fs::path& proc) {
    return splitArguments(textOf(proc / std::to_string(pid) / "cmdline"));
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
            textOf(procFolder(pid) / "comm") == name + "\n");
}

std::vector<pid_t> threadsOf(pid_t pid) { return numberedEntries(procFolder(pid) / "task"); }

bool hasThreadNamed(pid_t pid, std::string_view prefix) {
    return std::ranges::any_of(threadsOf(pid), [&](pid_t tid) {
        return tid != pid && threadFile(pid, tid, "comm").starts_with(prefix);
    });
}

std::optional<pid_t> ownIdOf(pid_t pid, pid_t thread) {
    const std::string status = threadFile(pid, thread, "status");
    std::istringstream ids = valuesAfter("NSpid:", status);
    for (pid_t inner = 0; ids >> inner;) {
        thread = inner;
    }
    return status.empty() ? std::nullopt : std::optional(thread);
}

std::optional<std::int64_t> pageFaultsOf(pid_t pid, pid_t thread) {
    const std::string stat = threadFile(pid, thread, "stat");
    const std::size_t nameEnd = stat.rfind(')');
    std::int64_t minor = 0;
    std::int64_t major = 0;
    if (nameEnd == std::string::npos ||
        std::sscanf(stat.c_str() + nameEnd, ") %*s %*s %*s %*s %*s %*s %*s %" SCNd64 " %*s %" SCNd64, &minor,
                    &major) != 2) {
        return std::nullopt;
    }
    return minor + major;
}

bool isForkWithoutExec(pid_t pid) {
    constexpr int kFlagsField = 9;
    constexpr long long kForkedWithoutExec = 0x40;
    return (statusField(pid, kFlagsField, "/proc") & kForkedWithoutExec) != 0;
}

bool mayInspect(pid_t pid) {
    std::error_code denied;
    return !fs::read_symlink(procFolder(pid) / "exe", denied).empty();
}

std::vector<pid_t> allProcesses(const fs::path& proc) { return numberedEntries(proc); }

pid_t parentOf(pid_t pid, const fs::path& proc) {
    constexpr int kParentField = 4;
    return static_cast<pid_t>(statusField(pid, kParentField, proc));
}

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
