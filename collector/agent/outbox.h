#pragma once

#include <mutex>
#include <string>

#include "collector/events/facts.h"
#include "collector/wire/ring.h"

namespace slicescope::agent {

/// The ring, for any thread. The lock is held for one message, and never across a call into CUDA.
class Outbox {
public:
    int file() const { return ring_.file(); }

    template <class Body>
    bool send(const Body& body, std::string_view text = {}) {
        const std::lock_guard lock(mutex_);
        return ring_.write(body, text);
    }
    template <class Value>
    void sendFact(ProcessFact<Value> fact, const std::type_identity_t<Value>& value) {
        sendFact(std::string(fact.key), facts::toText(value));
    }
    /// For one that is only shown to people.
    void sendFact(const std::string& key, const std::string& value) {
        send(wire::Fact{}, key + '\0' + value);
    }
    void sendCapability(const std::string& key, bool present) { sendFact(key, present ? "yes" : "no"); }
    void countDropped(std::uint64_t records) { ring_.countDropped(records); }
    void setWithheldSince(Nanos time) { ring_.setWithheldSince(time); }
    void setRecording(bool isOn) { ring_.setRecording(isOn); }
    void finish() { ring_.finish(); }

private:
    static constexpr std::size_t kRingBytes = std::size_t{32} << 20;

    std::mutex mutex_;
    wire::RingWriter ring_{kRingBytes};
};

}  // namespace slicescope::agent
