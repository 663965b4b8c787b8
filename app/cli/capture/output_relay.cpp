#include "app/cli/capture/output_relay.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <vector>

#include "collector/base/blocked_signals.h"
#include "collector/base/write_all.h"
#include "collector/wire/system_error.h"

namespace slicescope {
namespace {

/// No less than a pipe holds, also with pages of 64 KiB.
constexpr std::size_t kPipeBytes = 1 << 20;
constexpr int kTimeoutMs = 50;

void redirectOutput(int to) {
    dup2(to, STDOUT_FILENO);
    dup2(to, STDERR_FILENO);
}

}  // namespace

OpenFile privateCopyOf(int descriptor) {
    OpenFile copy(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!copy) {
        wire::throwSystemError("--protocol needs standard input, output and error to be open");
    }
    return copy;
}

OutputRelay::OutputRelay() : destination_(privateCopyOf(STDERR_FILENO)) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        wire::throwSystemError("cannot make a pipe for the programs' output");
    }
    source_ = OpenFile(ends[0]);
    const OpenFile inlet(ends[1]);
    // The signals that stop a recording must not be delivered to this thread.
    const AllSignalsBlocked blocked;
    thread_ = std::thread([this] { passOn(); });
    redirectOutput(inlet.get());
}

OutputRelay::~OutputRelay() {
    isEnding_ = true;
    thread_.join();
    redirectOutput(destination_.get());
}

/// Does not wait for the pipe's end: a program may have left a daemon behind.
void OutputRelay::passOn() const {
    std::vector<char> bytes(kPipeBytes);
    bool isLast = false;
    while (!isLast) {
        isLast = isEnding_;
        pollfd waiting{.fd = source_.get(), .events = POLLIN};
        if (poll(&waiting, 1, isLast ? 0 : kTimeoutMs) > 0) {
            const ssize_t count = read(source_.get(), bytes.data(), bytes.size());
            writeAll(destination_.get(), {bytes.data(), count > 0 ? static_cast<std::size_t>(count) : 0});
        }
    }
}

}  // namespace slicescope
