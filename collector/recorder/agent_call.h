#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>

#include "collector/base/open_file.h"
#include "collector/wire/environment.h"

namespace slicescope {

struct AgentCall {
    /// The agent's hello comes on it.
    OpenFile socket;
    /// For how long a thread of the process was held. Empty if it had an agent already.
    std::optional<std::chrono::nanoseconds> pause;
};

/// Orders the dormant agent of a process to record, and first loads one if there is none. Throws Error.
AgentCall callAgent(pid_t pid, const std::filesystem::path& agent, const wire::Variables& instructions);

}  // namespace slicescope
