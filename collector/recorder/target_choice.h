#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

// From what a user typed to the processes that were meant.
namespace slicescope {

/// Every process that uses CUDA and that we may inspect.
std::vector<pid_t> findCudaProcesses();

/// That there is none, and what to do, without a full stop.
std::string explainNoCudaProcess();

/// Takes a pid or a name. Empty if no such process has loaded CUDA yet. Throws Error if the name fits
/// several, or if the pid can never be attached to.
std::optional<pid_t> findTarget(const std::string& word);
/// Every process that goes by that name and has started CUDA.
std::vector<pid_t> findCudaProcessesNamed(const std::string& name);
/// Nothing for a name.
std::optional<pid_t> asPid(const std::string& word);
/// Throws Error with the cause and the remedy instead of coming back empty.
pid_t requireTarget(const std::string& word);

/// Such as `train.py (1691)`.
std::string labelOf(pid_t pid);

}  // namespace slicescope
