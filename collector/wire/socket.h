#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "collector/wire/descriptor.h"

// The abstract Unix socket between an agent and its recorder. It carries one hello, with the ring,
// and afterwards only tells each side that the other has gone. No call here blocks.
namespace slicescope::wire {

struct Peer {
    pid_t pid = 0;
    uid_t uid = 0;
};

struct Hello {
    /// As the process itself knows it.
    pid_t pid = 0;
    Descriptor ring;
};

Descriptor listenAt(const std::string& name);
/// Empty if nobody is waiting.
Descriptor acceptFrom(const Descriptor& listener);
/// Empty if nobody listens there.
Descriptor connectTo(const std::string& name);
Peer peerOf(const Descriptor& socket);

void sendHello(const Descriptor& socket, int ring);
/// Empty if it has not arrived. Throws Error if something else has.
std::optional<Hello> receiveHello(const Descriptor& socket);

/// Makes hasHungUp() true on the other side, and leaves it false on this one.
void askToStop(const Descriptor& socket);
bool hasHungUp(const Descriptor& socket);

}  // namespace slicescope::wire
