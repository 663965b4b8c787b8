#pragma once

#include <sys/types.h>

#include <filesystem>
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

/// False also for a process that has ended.
bool mayInspect(pid_t pid);

/// 0 if there is none.
pid_t parentOf(pid_t pid, const std::filesystem::path& proc = "/proc");
/// The parent, its parent, and so on.
std::vector<pid_t> ancestorsOf(pid_t pid, const std::filesystem::path& proc = "/proc");
bool descendsFromThisProcess(pid_t pid);

bool hasThreadNamed(pid_t pid, std::string_view prefix);

}  // namespace slicescope
