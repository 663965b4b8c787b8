#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "collector/agent/cupti/call_table.h"

namespace slicescope::agent {

/// Our hold on one copy of CUPTI, which can outlast a recording and serve the next. CUPTI may call back
/// at any time, so it is never destroyed.
class Subscription {
public:
    /// Throws Failure.
    explicit Subscription(const LoadedCupti& loaded) : cupti_(loaded) {}

    const Cupti& cupti() const { return cupti_; }
    /// Only after open(): CUPTI must not be asked anything before it has been subscribed to.
    const CallTable& calls() const { return *calls_; }

    /// Calls off a pending finalisation, or waits for one that has begun. Returns whether CUPTI is still
    /// initialised.
    bool reclaim();
    /// Has `callback` called for the triggers, new nodes of graphs and fatal errors, with this object. Throws
    /// Failure.
    void open(CUpti_CallbackFunc callback);
    enum Purpose : std::uint8_t { Memory = 1, Place = 2 };
    /// A function of the driver is heard while any purpose needs it. The triggers are heard in any case.
    void hearDriverCall(CUpti_CallbackId id, Purpose purpose, bool on);
    bool isHeardOnlyForPlace(CUpti_CallbackId id) const {
        return id < purposes_.size() && purposes_[id] == Place;
    }
    /// For good, with every callback that is on: from now on nothing is turned off.
    void keepOpen() { isKeptOpen_ = true; }
    /// Leaves CUPTI initialised, and free for another tool.
    void close();

    /// Turns the switch records off, and has the last of them delivered. Now and then CUPTI never returns
    /// from that, so a thread is spent on it. While that thread is stuck, CUPTI must be left alone.
    void stopSwitches();
    bool isStuck() const { return isStoppingSwitches_; }

    /// CUPTI may only be finalised by a thread of the program as it leaves an API call. The first asks
    /// this of one that has waited for the GPU, where it costs least, and the second of any.
    void finalizeAfterNextWait(bool isForWholeDevice);
    void finalizeAfterNextCall();
    void cancelFinalize();
    bool isFinalized() const { return state_ == State::Uninitialized; }
    /// A graph that has run while it was traced keeps pointers into CUPTI's memory.
    bool sawGraphs() const { return sawGraphs_; }

    /// For every API callback. `useCupti` is not called once CUPTI is on its way out.
    template <class Function>
    void onCall(Trigger trigger, CUpti_ApiCallbackSite site, Function useCupti) {
        if (trigger == Trigger::Graph) {
            sawGraphs_ = true;
        }
        ++users_;
        if (state_ == State::Open) {
            useCupti();
        }
        --users_;
        if (site == CUPTI_API_EXIT && (trigger == Trigger::DeviceWait || !awaitsDeviceWait_)) {
            finalizeIfPending();
        }
    }

private:
    enum class State { Uninitialized, Closed, Open, FinalizePending, Finalizing };

    void awaitLastCallback() const;
    void finalizeIfPending();

    const Cupti cupti_;
    std::optional<CallTable> calls_;
    CUpti_SubscriberHandle subscriber_ = nullptr;
    std::atomic<State> state_ = State::Uninitialized;
    std::atomic<bool> isKeptOpen_ = false;
    std::atomic<bool> sawGraphs_ = false;
    std::atomic<bool> awaitsDeviceWait_ = false;
    std::atomic<bool> isStoppingSwitches_ = false;
    std::atomic<int> users_ = 0;
    std::array<std::atomic<std::uint8_t>, CallTable::kCallbackLimit> purposes_{};
};

}  // namespace slicescope::agent
