#include "collector/agent/hooks/hook_tracer.h"

#include "collector/agent/failure.h"
#include "collector/agent/hooks/hardware_queues.h"
#include "collector/agent/threads.h"
#include "collector/events/call_kind.h"

namespace slicescope::agent {
namespace {

using hooks::Action;

/// Short, so that few events are needed, and little dies with a program that crashes.
constexpr Nanos kCollectPeriod = 10'000'000;

bool isSetToOne(const char* variable) {
    const char* const value = secure_getenv(variable);
    return value != nullptr && std::atoi(value) == 1;
}

/// Empty unless the call may destroy contexts.
hooks::StreamTimer::Choice contextsClosedBy(const hooks::HookedCall& call) {
    const hooks::Word first = call.arguments[0];
    switch (call.entry.action) {
        case Action::DestroyContext:
            return [first](CUcontext context, std::uint32_t) { return context == first.as<CUcontext>(); };
        case Action::ResetDevice:
        case Action::ReleaseDevice:
            return [first](CUcontext, std::uint32_t device) { return device == first.as<std::uint32_t>(); };
        // Nothing tells which of our handles stands for it.
        case Action::DestroyGreenContext: return [](CUcontext, std::uint32_t) { return true; };
        default: return {};
    }
}

std::optional<OrderCall> orderOf(const hooks::HookedCall& call) {
    switch (call.entry.action) {
        case Action::WaitForContext: return OrderCall{};
        case Action::WaitForStream: return OrderCall{call.stream()};
        case Action::WaitForEvent: return OrderCall{.event = call.arguments[0]};
        case Action::MakeStreamWait: return OrderCall{call.stream(), call.arguments[1]};
        case Action::RecordEvent: return OrderCall{call.stream(), call.arguments[0], true};
        default: return std::nullopt;
    }
}

}  // namespace

/// Learns the program's places while its pointers are searched for. It does so a few at a time, and the first
/// calls of the recording would otherwise lack their stacks.
class HookTracer::PlaceLearner : public hooks::CallListener {
public:
    explicit PlaceLearner(std::shared_ptr<HookTracer> tracer) : tracer_(std::move(tracer)) {}

    void before(Call& /*call*/) override {}
    void after(Call& call) override { tracer_->callPlaceOf(call); }
    void onError(const std::exception& error) override { tracer_->onError(error); }

private:
    std::shared_ptr<HookTracer> tracer_;
};

std::shared_ptr<Tracer> HookTracer::start(const TracerSetting& setting) {
    const hooks::OwnCalls own;
    auto tracer = std::make_shared<HookTracer>(setting);
    const bool learnsFirst = tracer->places_ && setting.connection->instructions.isLate;
    for (const std::string& doubt : hooks::startListening(
             setting.driver, tracer, learnsFirst ? std::make_shared<PlaceLearner>(tracer) : nullptr)) {
        tracer->outbox().send(
            wire::Failure{Failure::Kind::Unhooked},
            "hooks may miss some of its work, because " + doubt + ". --tracer cupti would miss none.");
    }
    tracer->memory_.prepare();
    return tracer;
}

HookTracer::HookTracer(TracerSetting setting)
    : setting_(std::move(setting)), launchesBlock_(isSetToOne("CUDA_LAUNCH_BLOCKING")) {
    if (!cuda_.isWhole()) {
        throw Error("its CUDA driver lacks functions that hooks need. Update it to CUDA 10.2 or newer.");
    }
    const bool takesStacks = setting_.connection->instructions.takesStacks;
    for (const hooks::EntryPoint& entry : hooks::entryPoints()) {
        const std::string_view name = plainFunctionName(entry.symbol);
        const wire::FunctionName function{static_cast<std::uint32_t>(isRecorded_.size())};
        isRecorded_.push_back(recordsCalls_ && isRecordedCall(name) && outbox().send(function, name));
        hasPlace_.push_back(takesStacks && CallPlaces::isWanted(name));
    }
    if (takesStacks) {
        places_.emplace(*setting_.connection);
    }
    outbox().sendFact(facts::kCallRecords, recordsCalls_);
    outbox().sendFact(facts::kCaptureCalls, recordsCalls_);
    outbox().sendFact(facts::kSwitchRecords, false);
}

void HookTracer::resume() {
    const hooks::OwnCalls own;
    memory_.resume();
    deviceMemory_.resume();
    hooks::StreamTimer::interrupt();
    isRecording_ = true;
}

void HookTracer::pause() {
    const hooks::OwnCalls own;
    isRecording_ = false;
    memory_.pause();
    deviceMemory_.pause();
}

Nanos HookTracer::forward() {
    outbox().setWithheldSince(timer_.collect());
    tellOfTiming();
    if (places_) {
        places_->lookForPython();
    }
    return readClock(CLOCK_MONOTONIC) + kCollectPeriod;
}

void HookTracer::tellOfTiming() {
    launchCost_.tell(outbox());
    // It wavers by a few percent, and each change is a write to the trace.
    if (const Nanos cost = timer_.eventCost(); std::abs(cost - toldCost_) > toldCost_ / 8) {
        outbox().sendFact(facts::kEventCost, toldCost_ = cost);
    }
    const std::size_t busy = timer_.mostBusyStreams();
    if (std::exchange(toldStreams_, busy) == busy || hasToldOfQueues_) {
        return;
    }
    const std::optional<DeviceDescription> first = setting_.driver.describe(0);
    hasToldOfQueues_ = busy > hooks::streamsWithOwnQueue(first && first->limits.integrated == 1);
    if (hasToldOfQueues_) {
        outbox().send(
            wire::Failure{Failure::Kind::SharedQueues},
            "more of its streams were busy at once than may have a hardware queue each. The events of "
            "hooks make streams that share a queue wait for each other, so it may have run slower than "
            "usual, and the trace cannot tell whether they block each other anyway. --tracer cupti can.");
    }
}

void HookTracer::finish() {
    isRecording_ = false;
    memory_.stop();
    deviceMemory_.stop();
    awaitFor(kSettleTime, [this] { return timer_.collect() == 0; });
    timer_.close();
    tellOfTiming();
    outbox().setWithheldSince(0);
}

void HookTracer::detach(const std::atomic<bool>& /*isExiting*/) {
    finish();
    hooks::stopListening();
    outbox().sendFact("detach", setting_.journal != nullptr ? "hooks_stay" : "full");
}

void HookTracer::before(Call& call) {
    const Action action = call.entry.action;
    call.start = readClock(CLOCK_MONOTONIC);
    call.isRecorded = isRecording_;
    call.correlation = ++correlation_;
    call.correlation = call.correlation != 0 ? call.correlation : ++correlation_;
    tellMemory(call, CUPTI_API_ENTER);
    if (isWork(action) && call.isRecorded) {
        call.ticket = timer_.begin(call.stream(), action == Action::Copy || launchesBlock_, call.start);
        call.ownTime = LaunchCost::isSampled(call.correlation) ? readClock(CLOCK_MONOTONIC) - call.start : -1;
    } else if (action == Action::BeginCapture) {
        hooks::StreamTimer::interrupt();
    } else if (const hooks::StreamTimer::Choice isClosed = contextsClosedBy(call)) {
        // A release seldom is the last, and must not hold the program up.
        awaitFor(action == Action::ReleaseDevice ? std::chrono::seconds(0) : kSettleTime,
                 [this] { return timer_.collect() == 0; });
        timer_.suspend(isClosed);
    }
}

void HookTracer::after(Call& call) {
    const Action action = call.entry.action;
    const Nanos returned = call.ownTime >= 0 ? readClock(CLOCK_MONOTONIC) : 0;
    const Nanos enqueued = call.ticket ? endWork(call, *call.ticket) : 0;
    if (!call.ticket && action != Action::Query && action != Action::RecordEvent &&
        action != Action::FindFunction && action != Action::ConvertKernel) {
        hooks::StreamTimer::interrupt();
    }
    const Nanos end = enqueued != 0 ? enqueued : readClock(CLOCK_MONOTONIC);
    if (!isWork(action)) {
        noteLifetimes(call);
    }
    tellMemory(call, CUPTI_API_EXIT);
    if (call.isRecorded && call.result == CUDA_SUCCESS) {
        noteOrder(call, end);
    }
    // Its work may come too late for the last flush, and would then seem lost.
    if (call.isRecorded && isRecorded_[call.function] && (isRecording_ || !isWork(action))) {
        sendCall(call, end);
    }
    if (call.ownTime >= 0) {
        launchCost_.add(call.ownTime + readClock(CLOCK_MONOTONIC) - returned);
    }
}

Nanos HookTracer::endWork(const Call& call, const hooks::StreamTimer::Ticket& ticket) {
    const Action action = call.entry.action;
    hooks::PendingWork work{.events = ticket.events,
                            .called = call.start,
                            .returned = readClock(CLOCK_MONOTONIC),
                            .blocks = launchesBlock_};
    if (call.result != CUDA_SUCCESS || !timer_.stamp(ticket)) {
        hooks::StreamTimer::cancel(ticket);
        return 0;
    }
    work.enqueued = readClock(CLOCK_MONOTONIC);
    if (action == Action::Kernel) {
        work.message = work_.describe(call.entry.readKernel(call.arguments));
    } else if (action == Action::Graph) {
        work.message = work_.describe(call.arguments[0].as<CUgraphExec>());
        // Its first nodes run while the driver submits the rest.
        work.blocks = true;
    } else {
        const hooks::CopyRequest request = call.entry.readCopy(call.arguments);
        if (request.bytes == 0 && request.to.address != 0) {
            hooks::StreamTimer::cancel(ticket);
            return 0;
        }
        const wire::Transfer transfer = work_.describe(request, action == Action::Memset);
        work.blocks |= !call.entry.streamArgument || transfer.from == MemoryKind::Pageable ||
                       transfer.to == MemoryKind::Pageable;
        work.message = transfer;
    }
    std::visit([&](auto& body) { body.work.correlation = call.correlation; }, work.message);
    ticket.timer->enqueue(ticket.streamNumber, work);
    return work.enqueued;
}

void HookTracer::noteOrder(const Call& call, Nanos end) {
    const std::optional<OrderCall> order = orderOf(call);
    if (!order) {
        return;
    }
    CUcontext context = currentContext();
    if (call.entry.symbol == "cuCtxSynchronize_v2" && call.arguments[0].bits != 0) {
        context = call.arguments[0];
    } else if (order->event == nullptr || call.entry.action == Action::WaitForEvent) {
        if (const std::optional<Place> place = placeOf(context, std::nullopt)) {
            describer_.describeCaller({place->context, place->device});
        }
    }
    if (order->event == nullptr) {
        timer_.noteWait(context, order->stream, call.start, end);
    }
    if (recordsCalls_) {
        sendOrder(*order, {call.start, end, context, call.correlation}, *this, describer_, outbox());
    }
}

void HookTracer::noteLifetimes(const Call& call) {
    const hooks::Arguments& given = call.arguments;
    const bool hasSucceeded = call.result == CUDA_SUCCESS;
    if (const hooks::StreamTimer::Choice isClosed = contextsClosedBy(call)) {
        unsigned flags = 0;
        int isActive = 0;
        if (call.entry.action == Action::ReleaseDevice) {
            cuda_.getPrimaryState(given[0], &flags, &isActive);
        }
        timer_.resume(isClosed, hasSucceeded && isActive == 0);
        if (isActive == 0) {
            work_.forgetFunctions();
        }
    }
    switch (hasSucceeded ? call.entry.action : Action::Other) {
        case Action::DestroyStream: return timer_.forgetStream(given[0]);
        case Action::Unload: return work_.forgetFunctions();
        case Action::FindFunction: return work_.learn(*given[0].as<void**>(), given[2]);
        case Action::ConvertKernel: return work_.learnAlias(*given[0].as<void**>(), given[1]);
        case Action::ProfilerStart:
        case Action::ProfilerStop:
            return setting_.onProfilerRange(call.entry.action == Action::ProfilerStart);
        default: return;
    }
}

void HookTracer::tellMemory(Call& call, CUpti_ApiCallbackSite site) {
    if (call.entry.callback != 0 && (!isWork(call.entry.action) || memory_.hearsLaunches())) {
        call.describeForMemory(site, currentContext(),
                               [this](const MemoryCallback& callback, const CUpti_CallbackData& data) {
                                   memory_.onCall(callback, data);
                                   deviceMemory_.onCall(callback, data);
                               });
    }
}

void HookTracer::sendCall(const Call& call, Nanos end) {
    thread_local Nanos describedTo = 0;
    if (std::exchange(describedTo, createdAt_) != createdAt_) {
        Describer::describeThread(outbox(), threadId());
    }
    outbox().send(wire::Call{call.start, end, threadId(), call.function, call.correlation,
                             static_cast<std::uint32_t>(call.result), callPlaceOf(call)});
}

std::uint32_t HookTracer::callPlaceOf(const Call& call) {
    return hasPlace_[call.function] ? places_->here(&call) : 0;
}

void HookTracer::onError(const std::exception& error) { outbox().send(wire::Failure{}, error.what()); }

CUcontext HookTracer::currentContext() const {
    CUcontext context = nullptr;
    cuda_.getCurrentContext(&context);
    return context;
}

}  // namespace slicescope::agent
