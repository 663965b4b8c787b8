#include "collector/agent/session.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "collector/agent/failure.h"
#include "collector/agent/translator.h"
#include "collector/wire/socket.h"

namespace slicescope::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// What CUPTI still holds dies with a program that crashes.
constexpr auto kFlushPeriod = 100ms;
/// How long the last flush waits for kernels that are still running.
constexpr auto kSettleTime = 1s;
constexpr auto kExitPatience = 5s;

/// The new thread blocks all signals, which are meant for the program's own threads.
template <class Function>
void startThread(Function function) {
    struct BlockedSignals {
        BlockedSignals() {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &before);
        }
        ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
        sigset_t before{};
    } const blocked;
    std::thread(function).detach();
}

}  // namespace

Session::Session(const Driver& driver, const wire::Descriptor& socket, Outbox& outbox)
    : socket_(socket), outbox_(outbox), driver_(driver) {
    outbox_.sendFact("cupti_path", cupti_.path());
    outbox_.sendFact("cupti_version", std::to_string(cupti_.version()));
    outbox_.sendFact("driver_version", std::to_string(driver_.version()));
}

void Session::start(const CuptiCallbacks& callbacks) {
    activity_.start(callbacks, outbox_);
    startThread([this] { run(); });
}

void Session::finishAtExit(int status) {
    outbox_.sendFact("exit_status", std::to_string(status & 0xFF));
    raise(exiting_);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kExitPatience, [this] { return finished_; });
}

void Session::onEvent(CUpti_CallbackDomain domain, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        const char* const cause = static_cast<const CUpti_StateData*>(data)->notification.message;
        outbox_.send(wire::Failure{Failure::Kind::Cupti}, std::string("CUPTI gave up: ") +
                                                              (cause != nullptr ? cause : "no cause given") +
                                                              ". Try another copy with --cupti.");
    } else if (const auto* call = static_cast<const CUpti_CallbackData*>(data);
               call->callbackSite == CUPTI_API_EXIT) {
        describer_.describeCaller(call->context);
    }
}

void Session::onBufferFilled(Buffer buffer) {
    const BufferQueue::Backlog backlog = buffers_.giveBack(buffer);
    if (backlog == BufferQueue::Backlog::Large) {
        raise(backlogIsLarge_);
    } else if (backlog == BufferQueue::Backlog::Full) {
        CUpti_Activity* record = nullptr;
        while (cupti_.getNextRecord(buffer.data.get(), buffer.bytes, &record) == CUPTI_SUCCESS) {
            outbox_.countDropped(1);
        }
    }
}

void Session::raise(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    changed_.notify_all();
}

void Session::run() {
    pthread_setname_np(pthread_self(), "slicescope");
    try {
        Translator translator(cupti_, calls_, describer_, outbox_, activity_.usesMonotonicClock());
        forwardUntilTheEnd(translator);
        flushForTheLastTime(translator);
    } catch (const std::exception& error) {
        outbox_.send(wire::Failure{}, error.what());
    }
    outbox_.finish();
    raise(finished_);
}

void Session::forwardUntilTheEnd(Translator& translator) {
    for (auto nextFlush = Clock::now() + kFlushPeriod; !wire::hasHungUp(socket_);) {
        {
            std::unique_lock lock(mutex_);
            changed_.wait_until(lock, nextFlush, [this] { return backlogIsLarge_ || exiting_; });
            backlogIsLarge_ = false;
            if (exiting_) {
                return;
            }
        }
        if (Clock::now() < nextFlush) {
            translator.translate(buffers_.takeAll());
            continue;
        }
        // Never forced: that would deliver a running kernel without its times, and not again.
        flush(translator, 0);
        buffers_.adaptSize();
        nextFlush = Clock::now() + kFlushPeriod;
    }
    activity_.stop();
}

void Session::flushForTheLastTime(Translator& translator) {
    const std::uint64_t loans = buffers_.loansSoFar();
    const auto deadline = Clock::now() + kSettleTime;
    flush(translator, 0);
    while (buffers_.awaitsAnyOfFirst(loans) && Clock::now() < deadline) {
        std::this_thread::sleep_for(10ms);
        flush(translator, 0);
    }
    flush(translator, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void Session::flush(Translator& translator, std::uint32_t flags) {
    reportOnce(cupti_.flushAll(flags), "cuptiActivityFlushAll");
    translator.translate(buffers_.takeAll());
    // A count that cannot be read is not a count of zero.
    std::size_t dropped = 0;
    reportOnce(cupti_.getDropped(nullptr, 0, &dropped), "cuptiActivityGetNumDroppedRecords");
    outbox_.countDropped(dropped);
}

void Session::reportOnce(CUptiResult result, const char* function) {
    if (result != CUPTI_SUCCESS && !std::exchange(reportedError_, true)) {
        outbox_.send(wire::Failure{Failure::Kind::Cupti}, cupti_.explain(result, function));
    }
}

}  // namespace slicescope::agent
