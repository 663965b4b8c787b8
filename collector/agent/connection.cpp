#include "collector/agent/connection.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "collector/agent/describer.h"
#include "collector/base/system_error.h"
#include "collector/wire/socket.h"

namespace slicescope::agent {
namespace {

/// A recorder sends its order at once; a silent caller must not keep the next one out.
constexpr int kOrderTimeoutMs = 2000;
/// How a user namespace shows the root of its host, and every other stranger.
constexpr uid_t kUnmappedUser = 65534;

bool isOwnUserOrRoot(uid_t user) { return user == 0 || user == geteuid(); }

}  // namespace

Connection::Connection(OpenFile connected, Instructions given)
    : socket(std::move(connected)), instructions(std::move(given)) {
    // Yama lets only ancestors read a process. This recorder has shown the key, and the leave ends with it.
    if (instructions.admitsReader) {
        prctl(PR_SET_PTRACER, wire::peerOf(socket).pid);
    }
    Describer::describeProcess(outbox);
    wire::sendHello(socket, outbox.file());
}

std::unique_ptr<Connection> connectToRecorder() {
    const char* const name = secure_getenv(wire::kSocketVariable);
    OpenFile socket = name != nullptr ? wire::connectTo(name) : OpenFile();
    if (!socket) {
        return nullptr;
    }
    if (!isOwnUserOrRoot(wire::peerOf(socket).uid)) {
        throw Error("the recorder belongs to another user. Run slicescope as this user, or as root.");
    }
    return std::make_unique<Connection>(std::move(socket), Instructions::fromEnvironment());
}

Listener::Listener() {
    const std::string name = wire::freshSocketName(wire::kKeyPrefix);
    socket_ = wire::listenAt(name);
    key_ = OpenFile(memfd_create(name.c_str(), MFD_CLOEXEC));
    if (!key_) {
        throw SystemError("cannot create the agent's key");
    }
}

std::unique_ptr<Connection> Listener::accept() const {
    OpenFile socket = wire::acceptFrom(socket_);
    if (!socket) {
        return nullptr;
    }
    std::optional<wire::Order> order;
    if (const uid_t user = wire::peerOf(socket).uid; isOwnUserOrRoot(user) || user == kUnmappedUser) {
        pollfd watched{socket.get(), POLLIN, 0};
        poll(&watched, 1, kOrderTimeoutMs);
        try {
            order = wire::receiveOrder(socket);
        } catch (const Error&) {
            wire::sendRefusal(socket, wire::Refusal::OtherRelease);
            return nullptr;
        }
    }
    // An order names a library to load. The user's number alone would also admit the root of any
    // container that shares our network.
    if (!order || !isKey(order->key)) {
        wire::sendRefusal(socket, wire::Refusal::NotAllowed);
        return nullptr;
    }
    return std::make_unique<Connection>(std::move(socket), Instructions::fromOrder(std::move(*order)));
}

void Listener::turnAway() const {
    if (const OpenFile socket = wire::acceptFrom(socket_)) {
        wire::sendRefusal(socket, wire::Refusal::Busy);
    }
}

bool Listener::isKey(const OpenFile& shown) const {
    struct stat own {};
    struct stat other {};
    return fstat(key_.get(), &own) == 0 && fstat(shown.get(), &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

}  // namespace slicescope::agent
