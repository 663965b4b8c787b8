#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>

namespace slicescope::attach {

struct Timeout {
    std::chrono::milliseconds forSafePoint{5000};
    /// After this, inject() throws, and the thread goes back to its work when the call returns.
    std::chrono::milliseconds forCalls{10000};
};

/// Loads a library into a running process, and calls its function `int entry()`, which must be brief
/// and return 0. Returns for how long a thread of the process was held. Throws Error with the cause and
/// the remedy. A library of the same file name that is loaded already, and has that function, is used again.
std::chrono::nanoseconds inject(pid_t pid, const std::filesystem::path& library, const std::string& entry,
                                Timeout timeout = {});

}  // namespace slicescope::attach
