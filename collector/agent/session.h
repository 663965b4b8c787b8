#pragma once

#include <condition_variable>
#include <mutex>

#include "collector/agent/activity.h"
#include "collector/agent/buffer_queue.h"
#include "collector/agent/describer.h"
#include "collector/wire/descriptor.h"

namespace slicescope::agent {

class Translator;

/// The recording of this process, from CUPTI's start to its last flush. CUPTI may call back at any
/// time afterwards, so a session is never destroyed.
class Session {
public:
    /// Throws Failure.
    Session(const Driver& driver, const wire::Descriptor& socket, Outbox& outbox);

    /// Starts CUPTI and the agent's thread. Throws Failure.
    void start(const CuptiCallbacks& callbacks);
    /// Returns when the last flush is done, or has taken so long that it must be stuck.
    void finishAtExit(int status);

    const Cupti& cupti() const { return cupti_; }

    // CUPTI's callbacks, on any thread.
    void onEvent(CUpti_CallbackDomain domain, const void* data);
    void onBufferWanted(std::uint8_t*& data, std::size_t& bytes) { buffers_.lend(data, bytes); }
    void onBufferFilled(Buffer buffer);

private:
    void run();
    void forwardUntilTheEnd(Translator& translator);
    void flushForTheLastTime(Translator& translator);
    void flush(Translator& translator, std::uint32_t flags);
    void reportOnce(CUptiResult result, const char* function);
    void raise(bool& flag);

    const wire::Descriptor& socket_;
    Outbox& outbox_;
    Driver driver_;
    Cupti cupti_{driver_.version()};
    CallTable calls_{cupti_};
    Activity activity_{cupti_, calls_};
    Describer describer_{cupti_, driver_, outbox_};
    BufferQueue buffers_;
    bool reportedError_ = false;

    std::mutex mutex_;
    std::condition_variable changed_;
    bool backlogIsLarge_ = false;
    bool exiting_ = false;
    bool finished_ = false;
};

}  // namespace slicescope::agent
