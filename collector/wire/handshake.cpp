#include "collector/wire/handshake.h"

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <vector>

#include "collector/base/system_error.h"
#include "collector/wire/messages.h"

namespace slicescope::wire {
namespace {

/// An order carries the key and a libcupti.
constexpr std::size_t kMaxFiles = 2;
/// Room for a few paths of PATH_MAX.
constexpr std::size_t kMaxText = std::size_t{16} << 10;
constexpr const char* kOtherRelease =
    "its agent is from another release of Slicescope. Use that release, or restart the program";

/// Every release starts its packets like this, so that each can refuse the others.
struct Header {
    std::uint32_t version = kProtocolVersion;
    std::int32_t pid = getpid();
    Refusal refusal = Refusal::None;
};

struct Packet {
    Header header;
    std::string text;
    std::array<OpenFile, kMaxFiles> files;
};

struct alignas(cmsghdr) Control {
    std::array<char, CMSG_SPACE(kMaxFiles * sizeof(int))> bytes{};
};

bool send(const OpenFile& socket, Header header, std::string text, const std::vector<int>& files) {
    std::array<iovec, 2> parts{{{&header, sizeof header}, {text.data(), text.size()}}};
    msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    Control control;
    if (!files.empty()) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(files.size() * sizeof(int));
        cmsghdr* const rights = CMSG_FIRSTHDR(&message);
        *rights = {CMSG_LEN(files.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        std::memcpy(CMSG_DATA(rights), files.data(), files.size() * sizeof(int));
    }
    return sendmsg(socket.get(), &message, MSG_NOSIGNAL) >= 0;
}

std::optional<Packet> receive(const OpenFile& socket) {
    Packet packet{.text = std::string(kMaxText, '\0')};
    std::array<iovec, 2> parts{{{&packet.header, sizeof packet.header}, {packet.text.data(), kMaxText}}};
    Control control;
    msghdr message{.msg_iov = parts.data(),
                   .msg_iovlen = parts.size(),
                   .msg_control = &control,
                   .msg_controllen = sizeof control};
    ssize_t received = recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC);
    if (received < 0 && errno == ECONNRESET) {
        // A peer that refused without reading our order. Its answer comes after that error.
        received = recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC);
    }
    if (received <= 0) {
        return std::nullopt;
    }
    if (const cmsghdr* const rights = CMSG_FIRSTHDR(&message); rights && rights->cmsg_type == SCM_RIGHTS) {
        std::array<int, kMaxFiles> numbers{-1, -1};
        std::memcpy(numbers.data(), CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
        packet.files = {OpenFile(numbers[0]), OpenFile(numbers[1])};
    }
    if (std::cmp_less(received, sizeof packet.header) || packet.header.version != kProtocolVersion) {
        throw Error(kOtherRelease);
    }
    packet.text.resize(received - sizeof packet.header);
    return packet;
}

}  // namespace

void sendOrder(const OpenFile& socket, const Order& order) {
    std::string text;
    for (const auto& [name, value] : order.variables) {
        text.append(name).append(1, '\0').append(value).append(1, '\0');
    }
    std::vector<int> files{order.key.get()};
    if (order.cupti) {
        files.push_back(order.cupti.get());
    }
    // An agent that has hung up already has left its refusal behind.
    if (!send(socket, {}, text, files) && errno != EPIPE && errno != ECONNRESET) {
        throw SystemError("cannot instruct the agent");
    }
}

std::optional<Order> receiveOrder(const OpenFile& socket) {
    std::optional<Packet> packet = receive(socket);
    if (!packet) {
        return std::nullopt;
    }
    Order order{{}, std::move(packet->files[0]), std::move(packet->files[1])};
    std::string_view rest = packet->text;
    const auto takeWord = [&rest] {
        const std::string_view word = rest.substr(0, rest.find('\0'));
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
        return std::string(word);
    };
    while (!rest.empty()) {
        const std::string name = takeWord();
        order.variables[name] = takeWord();
    }
    return order;
}

void sendHello(const OpenFile& socket, int ring) {
    if (!send(socket, {}, "", {ring})) {
        throw SystemError("cannot greet the recorder");
    }
}

void sendRefusal(const OpenFile& socket, Refusal refusal) { send(socket, {.refusal = refusal}, "", {}); }

std::optional<Hello> receiveHello(const OpenFile& socket) {
    std::optional<Packet> packet = receive(socket);
    if (!packet) {
        return std::nullopt;
    }
    if (packet->header.refusal == Refusal::Busy) {
        throw Error("it is already traced by another slicescope. End that one first");
    }
    if (packet->header.refusal == Refusal::NotAllowed) {
        throw Error("its agent serves only its own user and root. Run slicescope as one of them");
    }
    if (!packet->files[0]) {
        throw Error(kOtherRelease);
    }
    return Hello{packet->header.pid, std::move(packet->files[0])};
}

}  // namespace slicescope::wire
