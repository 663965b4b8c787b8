#include "collector/base/fd_io.h"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "collector/base/system_error.h"

namespace slicescope {
namespace {

bool isTemporary(int error) { return error == EINTR || error == EAGAIN; }

}  // namespace

Pipe::Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw SystemError("cannot make a pipe", "Raise the limit on open files.");
    }
    readEnd = OpenFile(ends[0]);
    writeEnd = OpenFile(ends[1]);
}

OpenFile duplicate(int descriptor) { return OpenFile(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)); }

void makeNonBlocking(const OpenFile& file) { fcntl(file.get(), F_SETFL, O_NONBLOCK); }

bool isReadable(int descriptor, int timeoutMs) {
    pollfd waiting{.fd = descriptor, .events = POLLIN};
    return poll(&waiting, 1, timeoutMs) > 0;
}

std::optional<std::string> readSome(int descriptor, std::size_t most) {
    std::string bytes(most, '\0');
    const ssize_t count = read(descriptor, bytes.data(), most);
    if (count == 0 || (count < 0 && !isTemporary(errno))) {
        return std::nullopt;
    }
    bytes.resize(count > 0 ? count : 0);
    return bytes;
}

bool writeSome(int descriptor, std::string& bytes) {
    const ssize_t written = bytes.empty() ? 0 : write(descriptor, bytes.data(), bytes.size());
    if (written < 0) {
        return isTemporary(errno);
    }
    bytes.erase(0, written);
    return true;
}

bool writeAll(int descriptor, std::string_view bytes, void (*beforeEachTry)()) {
    // Short enough for a cancel to seem immediate.
    constexpr int kRetryMs = 100;
    while (!bytes.empty()) {
        if (beforeEachTry != nullptr) {
            beforeEachTry();
        }
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            // Whoever shares a pipe may have made it non-blocking.
            pollfd waiting{.fd = descriptor, .events = POLLOUT};
            poll(&waiting, 1, kRetryMs);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace slicescope
