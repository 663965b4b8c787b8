#include "collector/agent/cupti/subscription.h"

#include <chrono>
#include <thread>

#include "collector/agent/cupti/switch_record.h"
#include "collector/agent/threads.h"

namespace slicescope::agent {

bool Subscription::reclaim() {
    close();
    while (state_ == State::Finalizing) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return state_ != State::Uninitialized;
}

void Subscription::open(CUpti_CallbackFunc callback) {
    for (std::atomic<std::uint8_t>& purposes : purposes_) {
        purposes = 0;
    }
    if (isKeptOpen_) {
        return;
    }
    // First, because it is the call that fails if another tool holds CUPTI.
    cupti_.check(cupti_.subscribe(&subscriber_, callback, this), "cuptiSubscribe");
    state_ = State::Open;
    if (!calls_) {
        calls_.emplace(cupti_);
    }
    for (const ApiFunction& function : calls_->triggers()) {
        cupti_.enableCallback(1, subscriber_, function.domain, function.callback);
    }
    if (cupti_.getGraphNodeId != nullptr && cupti_.version() >= kCuptiWithGraphNodes) {
        for (const auto id : {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
            cupti_.enableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
        }
    }
    // Older releases lack this domain, and say so.
    cupti_.enableCallback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

void Subscription::hearDriverCall(CUpti_CallbackId id, Purpose purpose, bool on) {
    if (id >= purposes_.size() || calls_->triggerOf(CUPTI_CB_DOMAIN_DRIVER_API, id) != Trigger::None) {
        return;
    }
    const std::uint8_t left =
        on ? purposes_[id] |= purpose : purposes_[id] &= static_cast<std::uint8_t>(~purpose);
    if (on || (left == 0 && !isKeptOpen_)) {
        cupti_.enableCallback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

void Subscription::close() {
    if (isKeptOpen_) {
        return;
    }
    for (State expected : {State::Open, State::FinalizePending}) {
        if (state_.compare_exchange_strong(expected, State::Closed)) {
            awaitLastCallback();
            cupti_.unsubscribe(subscriber_);
        }
    }
}

/// Unsubscribing frees an entry of a list that CUPTI walks without a lock, and reads again after each
/// callback. So it crashes a thread that is in one.
void Subscription::awaitLastCallback() const {
    // For threads that are on their way into a callback, or out of it.
    constexpr std::chrono::milliseconds kGrace(20);
    constexpr int kMostWaits = 50;
    cupti_.enableAllCallbacks(0, subscriber_);
    for (int wait = 0, quiet = 0; quiet < 2 && wait < kMostWaits; ++wait) {
        std::this_thread::sleep_for(kGrace);
        quiet = users_ == 0 ? quiet + 1 : 0;
    }
}

void Subscription::stopSwitches() {
    // It usually takes a tenth of a second.
    constexpr std::chrono::seconds kTimeout(2);
    isStoppingSwitches_ = true;
    startThread([this] {
        cupti_.disable(SwitchRecord::kKind);
        cupti_.flushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        isStoppingSwitches_ = false;
    });
    awaitFor(kTimeout, [this] { return !isStoppingSwitches_; });
}

void Subscription::finalizeAfterNextWait(bool isForWholeDevice) {
    awaitsDeviceWait_ = isForWholeDevice;
    state_ = State::FinalizePending;
}

void Subscription::finalizeAfterNextCall() {
    // Withdrawn meanwhile, since a call of ours that raced with the finalisation would start CUPTI again.
    if (State expected = State::FinalizePending; !state_.compare_exchange_strong(expected, State::Open)) {
        return;
    }
    for (const ApiFunction& function : calls_->functions()) {
        cupti_.enableCallback(1, subscriber_, function.domain, function.callback);
    }
    state_ = State::FinalizePending;
}

void Subscription::cancelFinalize() {
    State expected = State::FinalizePending;
    state_.compare_exchange_strong(expected, State::Open);
}

void Subscription::finalizeIfPending() {
    State expected = State::FinalizePending;
    if (state_ == expected && !sawGraphs_ && users_ == 0 &&
        state_.compare_exchange_strong(expected, State::Finalizing)) {
        cupti_.finalize();
        state_ = State::Uninitialized;
    }
}

}  // namespace slicescope::agent
