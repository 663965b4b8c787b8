#pragma once

#include <functional>
#include <string>

#include "collector/remote/job.h"

// A daemon runs a job's command apart from any link. It logs what the command prints, so the command never
// waits for the network, and passes input and signals on to it.
namespace slicescope::remote {

/// The subcommand that calls runDaemon() with a job's folder.
inline constexpr const char* kDaemonCommand = "daemon";

struct SudoTalk {
    /// Gets the user whose password is wanted.
    std::function<std::string(const std::string&)> askPassword;
    /// Gets what sudo said before it asked.
    std::function<void(const std::string&)> tell;
};

/// Through sudo, if the request wants root. Returns once the daemon takes orders, or throws Error.
void startDaemon(const Job& job, const SudoTalk& talk);

/// Leaves a daemon running in the background.
void runDaemon(const Job& job);

/// The subcommand that calls serve().
inline constexpr const char* kServeCommand = "serve";

/// The board's end of a link, on standard input and output. It starts or resumes one job, passes on its log
/// and its results, and removes it once the client has them all.
void serve();

}  // namespace slicescope::remote
