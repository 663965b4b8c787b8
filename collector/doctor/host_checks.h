#pragma once

#include "collector/doctor/check.h"
#include "collector/doctor/cuda_trial.h"

// The checks of the board and the kernel. `root` is put before every path.
namespace slicescope {

Check checkPlatform(const std::string& root);
Check checkPtrace(const std::string& root);

/// The errno of asking the kernel for samples of page faults with their addresses, or 0.
int tryPageFaultSampling();
Check checkPageFaults(int error, const std::string& root);

Check checkSamplers(const CallOutcome& nvml, const std::string& root);

}  // namespace slicescope
