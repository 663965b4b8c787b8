#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

// CUPTI runs inside the traced program, so that program needs the privileges, and how to give them
// depends on what started it.
namespace slicescope {

/// "docker", "podman", "nerdctl" or "kubernetes"; empty outside a container.
std::string containerToolOf(pid_t pid, const std::filesystem::path& proc = "/proc");

std::string remedyInContainer(const std::string& tool);
std::string remedyForSystemService(const std::string& unit);

/// One line of whole sentences that says how to start the process again as root.
std::string remedyForPrivileges(pid_t pid, const std::filesystem::path& proc = "/proc");

/// The cause and the remedy, if the process's user rules CUPTI out. Whether it can open the profiling
/// nodes, as CUDA 13 demands instead, only the process itself can tell.
std::optional<std::string> whyTargetCannotBeProfiled(pid_t pid, int driverVersion,
                                                     const std::filesystem::path& proc = "/proc",
                                                     const std::string& root = "");

}  // namespace slicescope
