#include "collector/platform/processes.h"

#include <elf.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "collector/base/command_text.h"
#include "collector/base/files.h"

namespace slicescope {

namespace fs = std::filesystem;

std::string procFolder(pid_t pid, const fs::path& proc) { return proc / std::to_string(pid); }

std::string taskFolder(pid_t pid, pid_t thread) {
    return procFolder(pid) + "/task/" + std::to_string(thread);
}

std::string liveFolderOf(pid_t pid) {
    if (ProcStatus(procFolder(pid)).hasExited()) {
        for (const pid_t thread : threadsOf(pid)) {
            if (!ProcStatus(taskFolder(pid, thread)).hasExited()) {
                return taskFolder(pid, thread);
            }
        }
    }
    return procFolder(pid);
}

std::vector<pid_t> allProcesses(const fs::path& proc) {
    std::vector<pid_t> numbers;
    // Entries vanish at any time, which is no error.
    std::error_code gone;
    for (fs::directory_iterator entry(proc, gone); entry != fs::directory_iterator(); entry.increment(gone)) {
        if (const pid_t number = std::atoi(entry->path().filename().c_str()); number > 0) {
            numbers.push_back(number);
        }
    }
    std::ranges::sort(numbers);
    return numbers;
}

std::vector<pid_t> threadsOf(pid_t pid) { return allProcesses(procFolder(pid) + "/task"); }

std::vector<int> ownDescriptors() {
    std::vector<int> descriptors = allProcesses("/proc/self/fd");
    descriptors.push_back(STDIN_FILENO);
    return descriptors;
}

std::string labelledValue(const std::string& text, std::string_view name) {
    const std::size_t found = ('\n' + text).find('\n' + std::string(name) + ':');
    if (found == std::string::npos) {
        return "";
    }
    std::size_t start = found + name.size() + 1;
    start += text[start] == '\t' ? 1 : 0;
    return text.substr(start, text.find('\n', start) - start);
}

ProcStatus::ProcStatus(const std::string& folder) : text_(readFile(folder + "/status")) {}

std::uint64_t ProcStatus::number(std::string_view name, int base) const {
    return std::strtoull(field(name).c_str(), nullptr, base);
}

pid_t ProcStatus::innermostId() const {
    const std::string ids = field("NSpid");
    return ids.empty() ? static_cast<pid_t>(number("Pid")) : std::stoi(ids.substr(ids.rfind('\t') + 1));
}

ProcStat::ProcStat(const std::string& folder) {
    // The kernel's PF_KTHREAD and PF_FORKNOEXEC, which no header for programs has.
    constexpr unsigned kKernelThread = 0x200000;
    constexpr unsigned kForkedWithoutExec = 0x40;
    const std::string line = readFile(folder + "/stat");
    // The name before the bracket may hold anything. The fields count from 1, as in proc(5).
    const char* rest = line.c_str() + (line.rfind(')') + 1);
    exists = line.size() > 2 && rest[0] == ' ';
    if (!exists) {
        return;
    }
    state = rest[1];
    std::array<std::uint64_t, 40> fields{};
    char* end = nullptr;
    rest += state != 0 ? 2 : 1;
    for (std::size_t index = 4; index < fields.size(); ++index, rest = end) {
        fields.at(index) = std::strtoull(rest, &end, 10);
    }
    parent = static_cast<pid_t>(fields[4]);
    isKernelThread = (fields[9] & kKernelThread) != 0;
    isForkWithoutExec = (fields[9] & kForkedWithoutExec) != 0;
    pageFaults = static_cast<std::int64_t>(fields[10] + fields[12]);
    cpuTicks = static_cast<std::int64_t>(fields[14] + fields[15]);
    virtualBytes = fields[23];
    cpu = static_cast<std::uint32_t>(fields[39]);
}

std::uint64_t auxiliaryValue(const std::string& folder, std::uint64_t type) {
    const std::string table = readFile(folder + "/auxv");
    Elf64_auxv_t entry{};
    for (std::size_t offset = 0; offset + sizeof entry <= table.size(); offset += sizeof entry) {
        std::memcpy(&entry, &table[offset], sizeof entry);
        if (entry.a_type == type) {
            return entry.a_un.a_val;
        }
    }
    return 0;
}

std::vector<std::string> argumentsOf(pid_t pid, const fs::path& proc) {
    return splitArguments(readFile(procFolder(pid, proc) + "/cmdline"));
}

std::string programNameOf(pid_t pid, const fs::path& proc) { return programName(argumentsOf(pid, proc)); }

std::size_t readMemoryOf(pid_t pid, std::uint64_t address, void* to, std::size_t bytes) {
    const iovec own{to, bytes};
    const iovec other{reinterpret_cast<void*>(address), bytes};
    return std::max<ssize_t>(0, process_vm_readv(pid, &own, 1, &other, 1, 0));
}

bool mayReadMemoryOf(pid_t pid) {
    char byte = 0;
    return readMemoryOf(pid, 0, &byte, 1) == 1 || errno == EFAULT;
}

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

std::vector<pid_t> ancestorsOf(pid_t pid, const fs::path& proc) {
    std::vector<pid_t> ancestors;
    // Pids that are reused while we read could form a loop.
    while ((pid = ProcStat(procFolder(pid, proc)).parent) > 0 && std::ranges::count(ancestors, pid) == 0) {
        ancestors.push_back(pid);
    }
    return ancestors;
}

bool descendsFromThisProcess(pid_t pid) { return std::ranges::count(ancestorsOf(pid), getpid()) > 0; }

}  // namespace slicescope
