#pragma once

#include <sys/types.h>

#include <string>

#include "collector/base/error.h"

// What can be learnt of a process without touching it.
namespace slicescope::attach {

/// Whether it has loaded the CUDA driver. False if it has gone, or may not be inspected.
bool hasLoadedCuda(pid_t pid);

/// Throws Error with the cause and the remedy, unless it is a live process that we may inspect, of our
/// architecture, linked dynamically against glibc, that has loaded the CUDA driver.
void checkTarget(pid_t pid);

/// checkTarget(), less the need for CUDA.
void checkProcess(pid_t pid);

/// An error that names the process, followed by `reason`.
Error cannotAttach(pid_t pid, const std::string& reason);

}  // namespace slicescope::attach
