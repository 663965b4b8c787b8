#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/open_file.h"

// Pipes and child processes, as both ends of a link need them. Failures throw Error.
namespace slicescope::remote {

/// Throws Error with what was tried, errno's meaning and the remedy.
[[noreturn]] void failWithErrno(const std::string& action, const std::string& remedy);

struct Pipe {
    Pipe();

    OpenFile readEnd;
    OpenFile writeEnd;
};

void makeNonBlocking(const OpenFile& file);
bool isReadable(int descriptor, int timeoutMs);

inline constexpr std::size_t kLargestRead = 1 << 16;
/// Unset at the end or on an error. Empty if nothing is there yet.
std::optional<std::string> readSome(int descriptor, std::size_t most = kLargestRead);
/// Takes off `bytes` what a non-blocking descriptor accepts. Returns false if it never will.
bool writeSome(int descriptor, std::string& bytes);

struct Launch {
    /// The first is looked up on the PATH.
    std::vector<std::string> arguments;
    /// Standard input, output and error.
    std::array<int, 3> streams;
    /// Each is `NAME=value`, on top of this process's environment.
    std::vector<std::string> variables;
    /// Empty for this process's.
    std::string folder;
};

/// The child has a session of its own, and no signal blocked or ignored. If it cannot start, it says why on
/// its standard error and ends with 127.
pid_t spawn(const Launch& launch);
/// As a shell gives it.
int exitStatusOf(int waitStatus);

std::string ownExecutable();

}  // namespace slicescope::remote
