#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "collector/base/open_file.h"
#include "collector/wire/environment.h"

// The first words on a socket. An agent in a recorded program connects and says hello. To a dormant
// agent, the recorder connects and gives an order, which is answered with a hello. No call here blocks.
namespace slicescope::wire {

/// A dormant agent holds an empty memfd, its key, whose name is its socket's and starts with this.
/// Only those whom the kernel lets inspect the process can open the key, through /proc.
inline constexpr const char* kKeyPrefix = "slicescope-agent-";

struct Order {
    Variables variables;
    OpenFile key;
    /// The libcupti that the variables name, for a process in which that path leads nowhere.
    OpenFile cupti;
};

enum class Refusal : std::int32_t { None, Busy, NotAllowed, OtherRelease };

struct Hello {
    /// As the process itself knows it.
    pid_t pid = 0;
    OpenFile ring;
};

void sendOrder(const OpenFile& socket, const Order& order);
/// Empty if it has not arrived. Throws Error if something else has.
std::optional<Order> receiveOrder(const OpenFile& socket);

void sendHello(const OpenFile& socket, int ring);
void sendRefusal(const OpenFile& socket, Refusal refusal);
/// Empty if it has not arrived. Throws Error for a refusal, or if something else has.
std::optional<Hello> receiveHello(const OpenFile& socket);

}  // namespace slicescope::wire
