#pragma once

#include <sys/types.h>

#include <string>

#include "collector/base/open_file.h"

// The abstract Unix socket between an agent and its recorder. After the handshake it only tells each
// side that the other has gone. No call here blocks.
namespace slicescope::wire {

struct Peer {
    pid_t pid = 0;
    uid_t uid = 0;
};

/// The prefix and a random number, so that nobody can take the name first.
std::string freshSocketName(const std::string& prefix);

OpenFile listenAt(const std::string& name);
/// Empty if nobody is waiting.
OpenFile acceptFrom(const OpenFile& listener);
/// Empty if nobody listens there, in the calling thread's network namespace.
OpenFile connectTo(const std::string& name);
Peer peerOf(const OpenFile& socket);

/// Makes hasHungUp() true on the other side, and leaves it false on this one.
void askToStop(const OpenFile& socket);
bool hasHungUp(const OpenFile& socket);

}  // namespace slicescope::wire
