#pragma once

#include <functional>
#include <optional>

#include "collector/recorder/decoder.h"
#include "collector/wire/socket.h"

namespace slicescope {

/// The recorder's end of one agent, from its connection to its end.
class AgentLink {
public:
    /// Receives every problem that makes the trace incomplete.
    using LossHandler = std::function<void(const Problem&)>;

    AgentLink(wire::Descriptor socket, EventSink& sink, LossHandler onLoss, std::string whyNoCupti);

    /// Moves a bounded number of messages to the sink. Returns whether more are waiting.
    bool drain();
    /// Asks the agent for its last flush. The program runs on.
    void askToStop() const { wire::askToStop(socket_); }
    /// Gives up on an agent that has not ended.
    void abandon();

    bool ended() const { return ended_; }
    /// In our pid namespace.
    pid_t pid() const { return peer_.pid; }
    /// kNone until the agent has said hello.
    ProcessId process() const { return process_; }
    bool sawCuda() const { return decoder_ && decoder_->sawCuda(); }

private:
    void greet();
    std::optional<wire::Message> nextMessage();
    void reportFailuresAndDrops();
    void end();
    void reject(const std::string& cause);
    Problem problem(const std::string& kind, std::int64_t count, const std::string& message) const;

    wire::Descriptor socket_;
    wire::Peer peer_;
    EventSink& sink_;
    LossHandler onLoss_;
    std::string whyNoCupti_;
    ProcessId process_ = kNone;
    std::optional<wire::RingReader> ring_;
    std::optional<Decoder> decoder_;
    std::uint32_t reportedDrops_ = 0;
    bool ended_ = false;
};

}  // namespace slicescope
