#pragma once

#include <functional>
#include <optional>

#include "collector/recorder/decoder.h"
#include "collector/sources/faults/fault_watch.h"
#include "collector/sources/threads/thread_watch.h"
#include "collector/wire/socket.h"

namespace slicescope {

/// The recorder's end of one agent, from its connection to its end.
class AgentLink {
public:
    enum class Origin { Launched, Attached };
    struct Handlers {
        /// Receives every problem that makes the trace incomplete.
        std::function<void(const Problem&)> onLoss;
        std::function<void(const std::string&)> onNotice;
        std::string whyNoCupti;
        /// Null unless threads are recorded.
        ThreadWatch* threads = nullptr;
    };

    /// The handlers must outlive it.
    AgentLink(OpenFile socket, Origin origin, EventSink& sink, const Handlers& handlers);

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
    bool isRecording() const;
    Nanos withheldSince() const { return ring_ ? ring_->withheldSince() : 0; }
    bool isBehind() const { return isBehind_; }
    bool sawCuda() const { return decoder_ ? decoder_->sawCuda() : sawCuda_; }

private:
    void greet();
    void noteLateness(pid_t ownPid);
    std::optional<wire::Message> nextMessage();
    void reportFailuresAndDrops();
    void noteWholeGraphs();
    void followFaults(bool isCaughtUp);
    std::string label() const;
    void end();
    void reject(const std::string& cause);
    Problem problem(const std::string& kind, std::int64_t count, const std::string& message) const;
    void notePassingLoss(const std::string& kind, std::int64_t count, const std::string& message) const;

    OpenFile socket_;
    wire::Peer peer_;
    Origin origin_;
    EventSink& sink_;
    const Handlers& handlers_;
    ProcessId process_ = kNone;
    std::optional<wire::RingReader> ring_;
    std::optional<Decoder> decoder_;
    std::optional<FaultWatch> faults_;
    std::shared_ptr<Subject> threads_;
    std::uint32_t reportedDrops_ = 0;
    Nanos nextGraphNote_ = 0;
    bool isBehind_ = false;
    bool sawCuda_ = false;
    bool ended_ = false;
};

}  // namespace slicescope
