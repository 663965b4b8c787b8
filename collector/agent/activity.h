#pragma once

#include <vector>

#include "collector/agent/call_table.h"
#include "collector/agent/outbox.h"

namespace slicescope::agent {

struct CuptiCallbacks {
    /// Called for synchronising and allocating API calls, never for launches, and for fatal errors.
    CUpti_CallbackFunc onEvent;
    CUpti_BuffersCallbackRequestFunc onBufferWanted;
    CUpti_BuffersCallbackCompleteFunc onBufferFilled;
};

/// Chooses what CUPTI records, and tells the recorder which capabilities it turned out to have.
class Activity {
public:
    Activity(const Cupti& cupti, const CallTable& calls) : cupti_(cupti), calls_(calls) {}

    /// Throws Failure if kernels or transfers cannot be recorded.
    void start(const CuptiCallbacks& callbacks, Outbox& outbox);
    void stop();

    bool usesMonotonicClock() const { return usesMonotonicClock_; }

private:
    CUptiResult enable(CUpti_ActivityKind kind);
    void enableOptionalKinds(Outbox& outbox);
    /// Returns false if this CUPTI can only record all calls or none.
    bool selectCalls(bool on) const;
    void setCallbacks(bool on) const;

    const Cupti& cupti_;
    const CallTable& calls_;
    CUpti_SubscriberHandle subscriber_ = nullptr;
    std::vector<CUpti_ActivityKind> enabled_;
    bool usesMonotonicClock_ = false;
};

}  // namespace slicescope::agent
