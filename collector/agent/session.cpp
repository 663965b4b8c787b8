#include "collector/agent/session.h"

#include "collector/agent/failure.h"
#include "collector/agent/threads.h"

namespace slicescope::agent {
namespace {

using namespace std::chrono_literals;

/// What CUPTI still holds dies with a program that crashes.
constexpr Nanos kFlushPeriod = 100'000'000;
/// How long the last flush waits for kernels that are still running.
constexpr auto kSettleTime = 1s;
/// How long a detach waits for a synchronisation, and then for any call.
constexpr auto kFinalizeTimeout = 500ms;
/// One silent period may be only a late buffer.
constexpr int kSilentPeriodsOfADisplacement = 3;

}  // namespace

Session::Session(std::shared_ptr<Connection> connection, const Driver& driver, Subscription& subscription,
                 BufferQueue& buffers)
    : connection_(std::move(connection)), driver_(driver), subscription_(subscription), buffers_(buffers) {
    outbox().sendFact("cupti_path", cupti().path());
    outbox().sendFact("cupti_version", std::to_string(cupti().version()));
    // Left over from an earlier recording.
    buffers_.takeAll();
}

void Session::start(CUpti_BuffersCallbackRequestFunc onBufferWanted,
                    CUpti_BuffersCallbackCompleteFunc onBufferFilled) {
    try {
        activity_.prepare(onBufferWanted, onBufferFilled);
        translator_.emplace(cupti(), subscription_.calls(), describer_, outbox(),
                            activity_.usesMonotonicClock());
        memory_.prepare();
        followSchedule();
    } catch (const std::exception&) {
        memory_.stop();
        activity_.stop();
        stopSwitches();
        throw;
    }
    nextFlush_ = readClock(CLOCK_MONOTONIC) + kFlushPeriod;
}

void Session::followSchedule() {
    const Instructions& instructions = connection_->instructions;
    const std::lock_guard lock(scheduleMutex_);
    const bool isWanted = readClock(CLOCK_MONOTONIC) >= instructions.startAt &&
                          (isInProfilerRange_ || !instructions.awaitsProfilerStart);
    if (std::exchange(isRecording_, isWanted) == isWanted) {
        return;
    }
    // Memory comes first and goes last, so that each recorded launch has its uses.
    if (isWanted) {
        memory_.resume();
        activity_.resume(instructions.isLate || hasStarted());
    } else {
        activity_.pause();
        memory_.pause();
    }
}

Nanos Session::forward() {
    followSchedule();
    const Nanos now = readClock(CLOCK_MONOTONIC);
    if (now < nextFlush_) {
        translateDelivered();
    } else {
        // Never forced: that would deliver a running kernel without its times, and not again.
        flush(0);
        buffers_.adaptSize();
        nextFlush_ = readClock(CLOCK_MONOTONIC) + kFlushPeriod;
    }
    const Nanos startAt = connection_->instructions.startAt;
    return startAt > now ? std::min(startAt, nextFlush_.load()) : nextFlush_.load();
}

void Session::finish() { flushForTheLastTime(); }

void Session::detach(const std::atomic<bool>& isExiting) {
    // Should CUPTI never return, the trace tells from which step.
    outbox().sendFact("detach", "stopping");
    activity_.stop();
    memory_.stop();
    outbox().sendFact("detach", "flushing");
    const bool gpuIsDone = flushForTheLastTime();
    outbox().sendFact("detach", "stopping_switches");
    stopSwitches();
    if (subscription_.isStuck()) {
        translateDelivered();
        outbox().sendFact("detach", "cupti_stuck");
        outbox().send(wire::Notice{},
                      "CUPTI hung as it turned its switch records off, and stays loaded. The program runs "
                      "on, and only the last switches may be missing.");
        return;
    }
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    buffers_.releaseSpares();
    outbox().sendFact("detach", "releasing");
    if (whyNotFinalize(gpuIsDone).empty()) {
        finalize(isExiting);
    }
    if (subscription_.isFinalized()) {
        outbox().sendFact("detach", "full");
    } else if (const std::string cause = whyNotFinalize(gpuIsDone); cause.empty()) {
        outbox().sendFact("detach", "at_next_call");
        outbox().send(wire::Notice{}, "it is not using CUDA now, so CUPTI will shut down at its next call.");
    } else {
        subscription_.close();
        outbox().sendFact("detach", "cupti_stays");
        outbox().send(wire::Notice{}, "CUPTI stays loaded, because " + cause +
                                          ". It records nothing, but launches may stay a little slower.");
    }
}

void Session::stopSwitches() {
    if (activity_.releaseSwitches()) {
        subscription_.stopSwitches();
    }
}

std::string Session::whyNotFinalize(bool gpuIsDone) const {
    if (subscription_.journal() != nullptr) {
        return "--track-memory needs it";
    }
    if (subscription_.sawGraphs()) {
        return "shutting it down crashes a program that uses CUDA graphs";
    }
    if (subscription_.servesNvtx()) {
        return "shutting it down crashes a program whose NVTX calls lead into it";
    }
    if (wasDisplaced_ || hasDisplacedAnother_) {
        return "a profiler in the program uses it too";
    }
    if (!gpuIsDone) {
        return "shutting it down would hold the program until a long kernel has ended";
    }
    return cupti().finalize == nullptr ? "this release of it cannot be shut down" : "";
}

void Session::finalize(const std::atomic<bool>& isExiting) {
    const auto isSettled = [&] {
        return subscription_.isFinalized() || subscription_.sawGraphs() || isExiting;
    };
    subscription_.finalizeAfterNextWait();
    if (!awaitFor(kFinalizeTimeout, isSettled)) {
        subscription_.finalizeAfterNextCall();
        awaitFor(kFinalizeTimeout, isSettled);
    }
}

bool Session::flushForTheLastTime() {
    const Nanos end = readClock(CLOCK_MONOTONIC);
    const auto hasAllBack = [&] {
        const Nanos oldest = buffers_.oldestLoan(createdAt_);
        return oldest == 0 || oldest > end;
    };
    const bool gpuIsDone = awaitFor(kSettleTime, [&] {
        flush(0);
        return hasAllBack();
    });
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

    // CUPTI has one pair of buffer callbacks, and tells nobody when another client replaces them.
    wasDisplaced_ = !hasAllBack() || silentPeriods_ >= kSilentPeriodsOfADisplacement;
    if (wasDisplaced_) {
        outbox().send(wire::Failure{Failure::Kind::Cupti},
                      "a profiler in the program, such as torch.profiler, took CUPTI over, so its later "
                      "events are missing. Record it without that profiler.");
    }
    if (hasDisplacedAnother_) {
        outbox().send(wire::Notice{}, "a profiler in the program was using CUPTI, and has lost its records.");
    }
    return gpuIsDone;
}

void Session::translateDelivered() {
    std::vector<Buffer> delivered = buffers_.takeAll();
    translator_->translate(delivered);
    buffers_.recycle(std::move(delivered));
}

void Session::flush(std::uint32_t flags) {
    const bool heardCall = heardCall_.exchange(false);
    reportOnce(cupti().flushAll(flags), "cuptiActivityFlushAll");
    translateDelivered();
    outbox().setWithheldSince(buffers_.oldestLoan(createdAt_));
    // A count that cannot be read is not a count of zero.
    std::size_t dropped = 0;
    reportOnce(cupti().getDropped(nullptr, 0, &dropped), "cuptiActivityGetNumDroppedRecords");
    outbox().countDropped(dropped);

    const std::uint64_t traffic = buffers_.traffic();
    silentPeriods_ =
        std::exchange(lastTraffic_, traffic) != traffic ? 0 : silentPeriods_ + (heardCall ? 1 : 0);
}

void Session::reportOnce(CUptiResult result, const char* function) {
    if (result != CUPTI_SUCCESS && !std::exchange(reportedError_, true)) {
        outbox().send(wire::Failure{Failure::Kind::Cupti}, cupti().explain(result, function));
    }
}

void Session::onTrigger(Trigger trigger, const MemoryCallback& memory, const CUpti_CallbackData& call) {
    memory_.onCall(memory, call);
    if (call.callbackSite != CUPTI_API_EXIT) {
        return;
    }
    if (trigger == Trigger::Wait || trigger == Trigger::Allocation) {
        describer_.describeCaller(call.context);
        if (activity_.recordsCalls()) {
            heardCall_ = true;
        }
    } else if (trigger == Trigger::ProfilerStart || trigger == Trigger::ProfilerStop) {
        {
            const std::lock_guard lock(scheduleMutex_);
            isInProfilerRange_ = trigger == Trigger::ProfilerStart;
        }
        followSchedule();
    }
}

void Session::onFatalError(const char* cause) const {
    outbox().send(wire::Failure{Failure::Kind::Cupti}, std::string("CUPTI gave up: ") +
                                                           (cause != nullptr ? cause : "no cause given") +
                                                           ". Try another copy with --cupti.");
}

void Session::onBufferWithoutRoom(const Buffer& buffer) const {
    CUpti_Activity* record = nullptr;
    while (cupti().getNextRecord(buffer.data.get(), buffer.bytes, &record) == CUPTI_SUCCESS) {
        outbox().countDropped(1);
    }
}

}  // namespace slicescope::agent
