#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Readers of /proc. Each gives an empty result for a task that has gone or may not be inspected.
namespace slicescope {

std::string procFolder(pid_t pid, const std::filesystem::path& proc = "/proc");
std::string taskFolder(pid_t pid, pid_t thread);
/// The folder of a thread that lives. The main thread's is empty once that thread has exited.
std::string liveFolderOf(pid_t pid);

/// These two are in rising order, by the ids in our pid namespace.
std::vector<pid_t> allProcesses(const std::filesystem::path& proc = "/proc");
std::vector<pid_t> threadsOf(pid_t pid);
/// Those that this process may have open: the standard streams, and all that /proc lists.
std::vector<int> ownDescriptors();

/// What follows `NAME:` on the first line that starts with that.
std::string labelledValue(const std::string& text, std::string_view name);

/// A task's `status`.
class ProcStatus {
public:
    explicit ProcStatus(const std::string& folder);

    bool exists() const { return !text_.empty(); }
    bool hasExited() const { return !exists() || state() == 'Z' || state() == 'X'; }
    char state() const { return field("State").c_str()[0]; }
    std::string field(std::string_view name) const { return labelledValue(text_, name); }
    std::uint64_t number(std::string_view name, int base = 10) const;
    /// The thread's id in its own pid namespace.
    pid_t innermostId() const;

private:
    std::string text_;
};

/// From a task's `stat`.
struct ProcStat {
    explicit ProcStat(const std::string& folder);

    bool exists = false;
    /// `R` while it runs or waits for a core.
    char state = 0;
    pid_t parent = 0;
    bool isKernelThread = false;
    bool isForkWithoutExec = false;
    /// Minor and major, since it began.
    std::int64_t pageFaults = 0;
    std::uint64_t virtualBytes = 0;
    /// Its time on a CPU, in clock ticks, and the CPU that it was last on.
    std::int64_t cpuTicks = 0;
    std::uint32_t cpu = 0;
};

std::uint64_t auxiliaryValue(const std::string& folder, std::uint64_t type);

std::vector<std::string> argumentsOf(pid_t pid, const std::filesystem::path& proc = "/proc");
std::string programNameOf(pid_t pid, const std::filesystem::path& proc = "/proc");
/// Whether it is that of its script, its executable or its main thread.
bool goesByName(pid_t pid, const std::string& name);
/// Whether it is a `slicescope record`, `attach` or `top`, whose samplers open the GPU and run nothing on it.
bool isRecorder(pid_t pid, const std::filesystem::path& proc = "/proc");
/// False also for a process that has ended.
bool mayInspect(pid_t pid);

/// Copies as much as is mapped from that address on, and returns how much that is. It takes the right to
/// trace.
std::size_t readMemoryOf(pid_t pid, std::uint64_t address, void* to, std::size_t bytes);
bool mayReadMemoryOf(pid_t pid);

/// The parent, its parent, and so on.
std::vector<pid_t> ancestorsOf(pid_t pid, const std::filesystem::path& proc = "/proc");
bool descendsFromThisProcess(pid_t pid);
bool hasThreadNamed(pid_t pid, std::string_view prefix);

}  // namespace slicescope
