#include "app/cli/capture/output_relay.h"

#include <vector>

#include "collector/base/blocked_signals.h"
#include "collector/base/fd_io.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

/// Bounds how long the destructor waits for the thread.
constexpr int kTimeoutMs = 50;

void redirectOutput(int to) {
    dup2(to, STDOUT_FILENO);
    dup2(to, STDERR_FILENO);
}

}  // namespace

OpenFile privateCopyOf(int descriptor) {
    OpenFile copy = duplicate(descriptor);
    if (!copy) {
        throw SystemError("--protocol needs standard input, output and error to be open");
    }
    return copy;
}

OutputRelay::OutputRelay() : destination_(privateCopyOf(STDERR_FILENO)) {
    Pipe pipe;
    source_ = std::move(pipe.readEnd);
    // The signals that stop a recording must not be delivered to this thread.
    const AllSignalsBlocked blocked;
    thread_ = std::thread([this] { passOn(); });
    redirectOutput(pipe.writeEnd.get());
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
        if (isReadable(source_.get(), isLast ? 0 : kTimeoutMs)) {
            const ssize_t count = read(source_.get(), bytes.data(), bytes.size());
            writeAll(destination_.get(), {bytes.data(), count > 0 ? static_cast<std::size_t>(count) : 0});
        }
    }
}

}  // namespace slicescope
