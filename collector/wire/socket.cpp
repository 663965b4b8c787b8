#include "collector/wire/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstring>

#include "collector/wire/messages.h"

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

/// A hello's bytes, with room for one descriptor. It points into itself.
struct Packet {
    Packet() = default;
    Packet(const Packet&) = delete;
    Packet& operator=(const Packet&) = delete;
    ~Packet() = default;

    struct {
        std::uint32_t version = kProtocolVersion;
        std::int32_t pid = 0;
    } body;
    iovec part{&body, sizeof body};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{.msg_iov = &part,
                  .msg_iovlen = 1,
                  .msg_control = control.data(),
                  .msg_controllen = CMSG_LEN(sizeof(int))};
};

Descriptor createSocket() {
    Descriptor created(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (!created) {
        throwSystemError("cannot create a Unix socket");
    }
    return created;
}

}  // namespace

Descriptor listenAt(const std::string& name) {
    Descriptor listener = createSocket();
    const Address address(name);
    if (bind(listener.get(), address.get(), address.length()) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        throwSystemError("cannot listen on a Unix socket");
    }
    return listener;
}

Descriptor acceptFrom(const Descriptor& listener) {
    return Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

Descriptor connectTo(const std::string& name) {
    Descriptor connection = createSocket();
    const Address address(name);
    return connect(connection.get(), address.get(), address.length()) == 0 ? std::move(connection)
                                                                           : Descriptor();
}

Peer peerOf(const Descriptor& socket) {
    ucred credentials{};
    socklen_t length = sizeof credentials;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &length) != 0) {
        throwSystemError("cannot tell who is at the other end of a socket");
    }
    return {credentials.pid, credentials.uid};
}

void sendHello(const Descriptor& socket, int ring) {
    Packet packet;
    packet.body.pid = getpid();
    cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof ring);
    std::memcpy(CMSG_DATA(rights), &ring, sizeof ring);
    if (sendmsg(socket.get(), &packet.header, MSG_NOSIGNAL) < 0) {
        throwSystemError("cannot greet the recorder");
    }
}

std::optional<Hello> receiveHello(const Descriptor& socket) {
    Packet packet;
    const ssize_t received = recvmsg(socket.get(), &packet.header, MSG_CMSG_CLOEXEC);
    if (received <= 0) {
        return std::nullopt;
    }
    int ring = -1;
    const cmsghdr* const rights = CMSG_FIRSTHDR(&packet.header);
    if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof ring)) {
        std::memcpy(&ring, CMSG_DATA(rights), sizeof ring);
    }
    Hello hello{packet.body.pid, Descriptor(ring)};
    if (received != sizeof packet.body || packet.body.version != kProtocolVersion || !hello.ring) {
        throw Error("its agent is from another release of Slicescope");
    }
    return hello;
}

void askToStop(const Descriptor& socket) { shutdown(socket.get(), SHUT_WR); }

bool hasHungUp(const Descriptor& socket) {
    pollfd watched{socket.get(), POLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
}

}  // namespace slicescope::wire
