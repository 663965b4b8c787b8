#include "collector/wire/socket.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdint>

#include "collector/base/system_error.h"

namespace slicescope::wire {
namespace {

class Address {
public:
    explicit Address(const std::string& name)
        : length_(static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 +
                                         name.copy(address_.sun_path + 1, sizeof address_.sun_path - 1))) {}

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
    socklen_t length() const { return length_; }

private:
    sockaddr_un address_{AF_UNIX, {}};
    socklen_t length_;
};

OpenFile createSocket() {
    OpenFile created(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!created) {
        throw SystemError("cannot create a Unix socket");
    }
    return created;
}

}  // namespace

std::string freshSocketName(const std::string& prefix) {
    // Early in a boot there may be no randomness yet, and the pid alone must do.
    std::uint64_t number = 0;
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) < 0) {
        number = 0;
    }
    return prefix + std::to_string(getpid()) + "-" + std::to_string(number);
}

OpenFile listenAt(const std::string& name) {
    OpenFile listener = createSocket();
    const Address address(name);
    if (bind(listener.get(), address.get(), address.length()) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        throw SystemError("cannot listen on a Unix socket");
    }
    return listener;
}

OpenFile acceptFrom(const OpenFile& listener) {
    return OpenFile(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

OpenFile connectTo(const std::string& name) {
    OpenFile connection = createSocket();
    const Address address(name);
    return connect(connection.get(), address.get(), address.length()) == 0 ? std::move(connection)
                                                                           : OpenFile();
}

Peer peerOf(const OpenFile& socket) {
    ucred credentials{};
    socklen_t length = sizeof credentials;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &length) != 0) {
        throw SystemError("cannot tell who is at the other end of a socket");
    }
    return {credentials.pid, credentials.uid};
}

void askToStop(const OpenFile& socket) { shutdown(socket.get(), SHUT_WR); }

bool hasHungUp(const OpenFile& socket) {
    pollfd watched{socket.get(), POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
}

}  // namespace slicescope::wire
