#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slicescope {

/// Both are empty if the process has gone.
std::vector<std::string> argumentsOf(pid_t pid, const std::filesystem::path& proc = "/proc");
std::string programNameOf(pid_t pid, const std::filesystem::path& proc = "/proc");
/// Whether it is that of its script, its executable or its main thread.
bool goesByName(pid_t pid, const std::string& name);
/// Whether it is a `slicescope record`, `attach` or `top`, whose samplers open the GPU and run nothing on it.
bool isRecorder(pid_t pid, const std::filesystem::path& proc = "/proc");
bool isForkWithoutExec(pid_t pid);
/// False also for a process that has ended.
bool mayInspect(pid_t pid);

/// In rising order.
std::vector<pid_t> allProcesses(const std::filesystem::path& proc = "/proc");
/// 0 if there is none.
pid_t parentOf(pid_t pid, const std::filesystem::path& proc = "/proc");
/// The parent, its parent, and so on.
std::vector<pid_t> ancestorsOf(pid_t pid, const std::filesystem::path& proc = "/proc");
bool descendsFromThisProcess(pid_t pid);

/// By their ids in our pid namespace.
std::vector<pid_t> threadsOf(pid_t pid);
bool hasThreadNamed(pid_t pid, std::string_view prefix);
/// The id by which the process itself knows the thread. Empty once it has ended.
std::optional<pid_t> ownIdOf(pid_t pid, pid_t thread);
/// Minor and major, since it began. Empty once it has ended.
std::optional<std::int64_t> pageFaultsOf(pid_t pid, pid_t thread);

}  // namespace slicescope
