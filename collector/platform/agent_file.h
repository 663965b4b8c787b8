#pragma once

#include <unistd.h>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/platform/trusted_path.h"

namespace slicescope {

/// Where the agent is, in a build tree or an installation. Throws Error if it is missing, or if root may not
/// trust it.
inline std::filesystem::path agentBesideExecutable() {
    std::filesystem::path agent =
        std::filesystem::path(ownExecutable()).parent_path().parent_path() / "lib/libslicescope-agent.so";
    if (access(agent.c_str(), R_OK) != 0) {
        throw Error("cannot record: " + agent.string() +
                    " is missing. Keep the lib folder beside the bin folder that holds slicescope.");
    }
    if (const std::optional<std::string> cause = whyUntrusted(agent)) {
        throw Error("root will not load " + agent.string() + ": " + *cause + ". " + kUntrustedRemedy);
    }
    return agent;
}

}  // namespace slicescope
