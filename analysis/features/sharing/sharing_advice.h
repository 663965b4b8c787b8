#pragma once

#include "analysis/table/scope.h"

namespace slicescope {

/// What to do about the time that a process loses to a recorded rival, given how it loses it, how full
/// their kernels keep the GPU, and what the platform offers.
std::string adviseOnSharing(const Scope& scope, GpuProcessId victim, GpuProcessId rival);

/// Who an unrecorded rival may be, and how to find out.
std::string adviseOnOutsider(const Scope& scope, GpuProcessId victim);

/// For a rival that does nearly all its work on a DLA.
std::string adviseOnDlaContext(const Scope& scope, GpuProcessId victim, GpuProcessId rival);

}  // namespace slicescope
