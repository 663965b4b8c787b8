#pragma once

#include <linux/filter.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "collector/attach/basics.h"

namespace slicescope::attach {

/// What the kernel considers when it decides whether we may inspect or trace a process.
struct Standing {
    uid_t ourUser = 0;
    uid_t targetUser = 0;
    bool hasPtraceCapability = false;
    bool targetIsDumpable = true;
    bool inContainer = false;
    /// kernel.yama.ptrace_scope, or 0 without Yama.
    int yamaScope = 0;
};

Standing standingTowards(pid_t pid);

/// The cause and the remedy, given that the kernel has refused.
std::string explainDenial(const Standing& standing);

using SeccompFilter = std::vector<sock_filter>;

/// Whether a filter answers the call by killing or with SIGSYS, as systemd's SystemCallFilter does. A mere
/// errno does no harm.
bool punishes(const std::vector<SeccompFilter>& filters, const SystemCall& call);

/// Throws Error if they punish a call that loading and starting the agent cannot do without.
void checkFilters(const std::vector<SeccompFilter>& filters);

}  // namespace slicescope::attach
