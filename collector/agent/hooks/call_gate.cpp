#include "collector/agent/hooks/call_gate.h"

#include "collector/agent/clock.h"
#include "collector/agent/failure.h"
#include "collector/agent/threads.h"

namespace slicescope::agent::hooks {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestCall = 1s;
/// Whoever has closed the gate may be waiting for something that a held thread has yet to do.
constexpr std::chrono::nanoseconds kLongestClosure = 2s;

}  // namespace

class CallGate::Keeper : public CallListener {
public:
    void before(HookedCall& /*call*/) override {
        // Counted first, so that close() cannot miss a thread that found the gate open.
        for (++calls_; isClosed(); ++calls_) {
            --calls_;
            std::this_thread::sleep_for(1ms);
        }
    }
    void after(HookedCall& /*call*/) override { --calls_; }
    void onError(const std::exception& /*error*/) override {}

    void close() {
        closedUntil_ = readClock(CLOCK_MONOTONIC) + kLongestClosure.count();
        awaitFor(kLongestCall, [this] { return calls_ == 0; });
    }
    void open() { closedUntil_ = 0; }

private:
    bool isClosed() const { return readClock(CLOCK_MONOTONIC) < closedUntil_; }

    std::atomic<Nanos> closedUntil_ = 0;
    std::atomic<int> calls_ = 0;
};

CallGate::CallGate(const Driver& driver) : keeper_(std::make_shared<Keeper>()) {
    try {
        startListening(driver, keeper_, nullptr);
        keeper_->close();
    } catch (const Error&) {
        keeper_ = nullptr;
    }
}

CallGate::~CallGate() {
    if (keeper_) {
        keeper_->open();
        stopListening();
    }
}

}  // namespace slicescope::agent::hooks
