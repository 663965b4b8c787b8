#pragma once

#include <memory>

#include "collector/agent/hooks/entry_points.h"
#include "collector/agent/hooks/stream_timer.h"
#include "collector/agent/memory/allocation_journal.h"

// The functions that stand in for the driver's. They stay for the life of the process, since the program may
// have copied a pointer to one, and pass calls through while nobody listens.
namespace slicescope::agent::hooks {

/// One call of the program's. It has no destructor, so that a thread can be cancelled within the driver.
struct HookedCall {
    const EntryPoint& entry;
    const Arguments& arguments;
    bool isPerThread = false;
    /// Tells the entry points apart.
    std::uint32_t function = 0;
    CUresult result = CUDA_SUCCESS;

    // The listener's notes.
    Nanos start = 0;
    /// What the listener took before the call, if it timed that.
    Nanos ownTime = -1;
    std::uint32_t correlation = 0;
    bool isRecorded = false;
    std::optional<StreamTimer::Ticket> ticket;

    CUstream stream() const { return entry.streamOf(arguments, isPerThread); }

    /// Passes it on in the form in which CUPTI would, if it bears on memory.
    template <class Hear>
    void describeForMemory(CUpti_ApiCallbackSite site, CUcontext context, Hear hear) {
        ParameterBlock parameters{};
        entry.layOut(arguments, parameters);
        MemoryCallback callback = memoryCallbackOf(CUPTI_CB_DOMAIN_DRIVER_API, entry.callback);
        callback.isPerThread = isPerThread;
        hear(callback, CUpti_CallbackData{.callbackSite = site,
                                          .functionParams = parameters.data(),
                                          .functionReturnValue = &result,
                                          .context = context,
                                          .correlationId = correlation});
    }
};

/// Called on the program's threads, whose own calls of the driver are meanwhile passed through.
class CallListener {
public:
    virtual ~CallListener() = default;
    virtual void before(HookedCall& call) = 0;
    /// Only for a call that this listener saw begin.
    virtual void after(HookedCall& call) = 0;
    virtual void onError(const std::exception& error) = 0;
};

/// Leads the program's calls to the listener. Returns why it may miss some, each without a full stop. Throws
/// Error. `meanwhile`, unless it is null, hears some of the calls that are made before all can be heard.
std::vector<std::string> startListening(const Driver& driver, std::shared_ptr<CallListener> listener,
                                        std::shared_ptr<CallListener> meanwhile);
/// Swaps the program's pointers back, unless a journal is kept.
void stopListening();
/// For good. Throws Error.
void keepJournal(const Driver& driver, AllocationJournal& journal);

/// While it lives, this thread's calls are not taken for the program's.
class OwnCalls {
public:
    OwnCalls();
    OwnCalls(const OwnCalls&) = delete;
    OwnCalls& operator=(const OwnCalls&) = delete;
    ~OwnCalls();

private:
    bool before_;
};

}  // namespace slicescope::agent::hooks
