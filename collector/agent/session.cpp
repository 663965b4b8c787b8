#include "collector/agent/session.h"

#include "collector/agent/clock.h"
#include "collector/agent/nvtx/handlers.h"

namespace slicescope::agent {

Session::Session(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {
    const Instructions& instructions = connection_->instructions;
    connection_->outbox.sendCapability("nvtx_records", !instructions.isLight);
    if (!instructions.isLight) {
        if (instructions.isLate) {
            nvtxTables_.emplace().fillNew();
        }
        nvtx::sendTo(&connection_->outbox);
    }
}

void Session::prepareTracer(TracerSetting setting) {
    setting.connection = connection_;
    setting.onProfilerRange = [session = weak_from_this()](bool isInside) {
        if (const std::shared_ptr<Session> alive = session.lock()) {
            alive->onProfilerRange(isInside);
        }
    };
    const std::lock_guard lock(mutex_);
    if (!hasEnded_ && !tracer_) {
        connection_->outbox.sendFact(facts::kDriverVersion, setting.driver.version());
        tracer_ = startTracer(setting);
        setting.renewExitHandler();
        // Within cuInit, only this thread can be sure not to wait for cuInit.
        if (!connection_->instructions.isLate) {
            pauseOrResume();
        }
    }
}

void Session::followSchedule() {
    const std::lock_guard lock(mutex_);
    pauseOrResume();
}

void Session::pauseOrResume() {
    const Instructions& instructions = connection_->instructions;
    const bool isWanted = !hasEnded_ && readClock(CLOCK_MONOTONIC) >= instructions.startAt &&
                          (isInProfilerRange_ || !instructions.awaitsProfilerStart);
    nvtx::setRecording(isWanted);
    if (hasEnded_ || !tracer_ || std::exchange(isRecording_, isWanted) == isWanted) {
        return;
    }
    connection_->outbox.setRecording(isWanted);
    if (!isWanted) {
        pausedAt_ = readClock(CLOCK_MONOTONIC);
        return tracer_->pause();
    }
    tracer_->resume();
    const Nanos now = readClock(CLOCK_MONOTONIC);
    if (pausedAt_ == 0) {
        connection_->outbox.sendFact(facts::kRecordingSince, now);
    } else {
        connection_->outbox.send(wire::Overhead{pausedAt_, now, static_cast<std::uint32_t>(getpid())},
                                 kPausedName);
    }
}

void Session::onProfilerRange(bool isInside) {
    const std::lock_guard lock(mutex_);
    isInProfilerRange_ = isInside;
    pauseOrResume();
}

bool Session::hasTracer() {
    const std::lock_guard lock(mutex_);
    return tracer_ != nullptr;
}

Nanos Session::forward() {
    // Far less than a driver takes to make a context.
    constexpr Nanos kWithoutTracer = 10'000'000;
    followSchedule();
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Tracer> tracer = tracer_;
    lock.unlock();
    if (nvtxTables_) {
        nvtxTables_->fillNew();
    }
    const Nanos now = readClock(CLOCK_MONOTONIC);
    const Nanos next = tracer ? tracer->forward() : now + kWithoutTracer;
    const Nanos startAt = connection_->instructions.startAt;
    return startAt > now ? std::min(startAt, next) : next;
}

void Session::end(const std::atomic<bool>& isExiting) {
    {
        const std::lock_guard lock(mutex_);
        hasEnded_ = true;
    }
    nvtx::sendTo(nullptr);
    connection_->outbox.setRecording(false);
    if (tracer_) {
        isExiting ? tracer_->finish() : tracer_->detach(isExiting);
    }
    // A thread that is in exit() may hold the loader's lock.
    if (nvtxTables_ && !isExiting) {
        nvtxTables_->clear();
    }
}

}  // namespace slicescope::agent
