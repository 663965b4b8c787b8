#pragma once

#include <memory>

#include "collector/agent/instructions.h"
#include "collector/agent/outbox.h"

namespace slicescope::agent {

/// The way to one recorder, which has been greeted.
struct Connection {
    Connection(OpenFile connected, Instructions given);

    OpenFile socket;
    Instructions instructions;
    Outbox outbox;
};

/// To the recorder that started this program. Null if there is none, or it no longer listens.
std::unique_ptr<Connection> connectToRecorder();

/// Where recorders attach.
class Listener {
public:
    Listener();

    int socket() const { return socket_.get(); }
    int key() const { return key_.get(); }

    /// Null unless someone is waiting who may inspect this process.
    std::unique_ptr<Connection> accept() const;
    /// Tells whoever is waiting that another recorder came first.
    void turnAway() const;

private:
    bool isKey(const OpenFile& shown) const;

    OpenFile socket_;
    OpenFile key_;
};

}  // namespace slicescope::agent
