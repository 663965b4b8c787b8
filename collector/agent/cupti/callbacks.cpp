// Starts CUPTI, and leads its callbacks to the tracer of the moment.

#include <pthread.h>

#include "collector/agent/cupti/cupti_tracer.h"
#include "collector/agent/failure.h"
#include "collector/agent/hooks/call_gate.h"
#include "collector/platform/cupti_defects.h"
#include "collector/platform/tegra_rights.h"

namespace slicescope::agent {
namespace {

/// Work that takes longer is taken for a kernel that never ends.
constexpr std::chrono::seconds kDrainTimeout(5);

/// What outlasts a recording. It is never destroyed, because CUPTI may call back at any time.
struct CuptiState {
    /// By the library's handle.
    std::map<void*, Subscription> subscriptions;
    std::atomic<Subscription*> subscription = nullptr;
    BufferQueue buffers;
    void (*wake)() = nullptr;

    std::mutex mutex;
    std::shared_ptr<CuptiTracer> tracer;
};

/// Null in a forked child, which has CUPTI's state without its threads, and must not touch it.
std::atomic<CuptiState*> cuptiState;

void setTracer(std::shared_ptr<CuptiTracer> tracer) {
    const std::lock_guard lock(cuptiState.load()->mutex);
    cuptiState.load()->tracer.swap(tracer);
}

bool isTraced(CuptiState& state) {
    const std::lock_guard lock(state.mutex);
    return state.tracer != nullptr;
}

/// No exception may cross into the program, the driver or CUPTI.
template <class Function>
void withTracer(Function function) noexcept {
    std::shared_ptr<CuptiTracer> tracer;
    if (CuptiState* const state = cuptiState) {
        const std::lock_guard lock(state->mutex);
        tracer = state->tracer;
    }
    if (tracer) {
        try {
            function(*tracer);
        } catch (const std::exception& error) {
            tracer->outbox().send(wire::Failure{}, error.what());
        }
    }
}

void onEvent(void* subscription, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_STATE) {
        const char* const cause = static_cast<const CUpti_StateData*>(data)->notification.message;
        withTracer([cause](CuptiTracer& tracer) { tracer.onFatalError(cause); });
    } else if (cuptiState != nullptr && domain == CUPTI_CB_DOMAIN_RESOURCE) {
        const void* const graph = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
        static_cast<Subscription*>(subscription)->onCall(Trigger::None, CUPTI_API_ENTER, [&] {
            withTracer([&](CuptiTracer& tracer) {
                tracer.onGraphNode(*static_cast<const CUpti_GraphData*>(graph),
                                   id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
            });
        });
    } else if (cuptiState != nullptr) {
        Subscription& held = *static_cast<Subscription*>(subscription);
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        const Trigger trigger = held.calls().triggerOf(domain, id);
        // Every launch comes here twice.
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API && held.isHeardOnlyForPlace(id)) {
            if (call.callbackSite == CUPTI_API_ENTER) {
                held.onCall(trigger, CUPTI_API_ENTER,
                            [&] { withTracer([&](CuptiTracer& tracer) { tracer.notePlace(call); }); });
            }
            return;
        }
        held.onCall(trigger, call.callbackSite, [&] {
            withTracer([&](CuptiTracer& tracer) { tracer.onTrigger(trigger, domain, id, call); });
        });
    }
}

void onBufferWanted(std::uint8_t** data, std::size_t* bytes, std::size_t* maxRecords) {
    *maxRecords = 0;
    if (CuptiState* const state = cuptiState) {
        state->buffers.lend(*data, *bytes);
        return;
    }
    // A forked child's failing calls still make records, and a refusal can crash CUPTI.
    constexpr std::size_t kUnreadBytes = std::size_t{16} << 10;
    *data = static_cast<std::uint8_t*>(std::calloc(kUnreadBytes, 1));
    *bytes = *data != nullptr ? kUnreadBytes : 0;
}

void onBufferFilled(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* data, std::size_t /*size*/,
                    std::size_t validBytes) {
    Buffer buffer{{data, {}}, validBytes};
    CuptiState* const state = cuptiState;
    if (state == nullptr) {
        return;
    }
    switch (state->buffers.giveBack(buffer)) {
        case BufferQueue::Fate::Queued:
            return isTraced(*state) ? state->wake() : state->buffers.recycle(state->buffers.takeAll());
        case BufferQueue::Fate::NoRoom:
            return withTracer([&](CuptiTracer& tracer) { tracer.onBufferWithoutRoom(buffer); });
        case BufferQueue::Fate::Foreign:
            return withTracer([](CuptiTracer& tracer) { tracer.onForeignBuffer(); });
    }
}

Subscription& subscribe(CuptiState& state, const TracerSetting& setting) {
    const Instructions& instructions = setting.connection->instructions;
    Subscription* held = state.subscription;
    if (held != nullptr && held->isStuck()) {
        throw Error("its CUPTI has hung since the end of an earlier recording. Use --tracer hooks.");
    }
    // Two copies of CUPTI cannot be initialised at once, so one that had to stay is used again.
    const bool mustStart = held == nullptr || !held->reclaim();
    if (mustStart) {
        const LoadedCupti loaded = loadCupti(instructions, setting.driver.version());
        setting.renewExitHandler();
        state.subscription = held = &state.subscriptions.try_emplace(loaded.handle, loaded).first->second;
    }
    if (const std::optional<std::string> defect = whyCuptiIsUnsafe(held->cupti().version());
        defect && instructions.tracer == TracerKind::Auto) {
        throw Failure(Failure::Kind::Cupti, *defect + ".");
    }
    if (instructions.isLate && held->cupti().version() == kCuptiThatCannotStop) {
        throw Failure(
            Failure::Kind::Cupti,
            "CUPTI 13.0 before Update 1 can crash a program that it joins late. Use --tracer hooks, or "
            "name a newer libcupti with --cupti.");
    }
    // Last, since it can spoil a graph capture: no program may pay that for a refusal.
    if (mustStart && instructions.isGpuSaturated && !gpuWorkEndsWithin(setting.driver, kDrainTimeout)) {
        throw Error(
            "work on its GPU has not ended in five seconds, and CUPTI would hold up the program "
            "until it has. Use --tracer hooks.");
    }
    // As it starts, CUPTI crashes a thread that makes or destroys a graph.
    std::optional<hooks::CallGate> gate;
    if (mustStart && instructions.isLate) {
        gate.emplace(setting.driver);
    }
    held->open(onEvent);
    return *held;
}

}  // namespace

std::shared_ptr<Tracer> CuptiTracer::start(const TracerSetting& setting) {
    if (const std::optional<std::string> cause = whyCannotProfileOnTegra(setting.driver.version())) {
        throw Failure(Failure::Kind::Privileges, *cause + ".");
    }
    [[maybe_unused]] static const int registered = [&] {
        cuptiState = new CuptiState{.wake = setting.wake};
        return pthread_atfork(nullptr, nullptr, [] { cuptiState = nullptr; });
    }();
    CuptiState* const state = cuptiState;
    if (state == nullptr) {
        throw Failure(Failure::Kind::Cupti, "CUPTI does not survive a fork. Use --tracer hooks.");
    }
    Subscription& subscription = subscribe(*state, setting);
    try {
        auto tracer = std::make_shared<CuptiTracer>(setting, subscription, state->buffers);
        setTracer(tracer);
        setting.renewExitHandler();
        tracer->prepare(onBufferWanted, onBufferFilled);
        return tracer;
    } catch (const std::exception&) {
        stopHearingCupti();
        subscription.close();
        throw;
    }
}

void CuptiTracer::stopHearingCupti() { setTracer(nullptr); }

void CuptiTracer::cancelFinalize() {
    const CuptiState* const state = cuptiState;
    if (Subscription* const held = state != nullptr ? state->subscription.load() : nullptr) {
        held->cancelFinalize();
    }
}

}  // namespace slicescope::agent
