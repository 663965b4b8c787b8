#include "collector/agent/tracer.h"

#include "collector/agent/cupti/cupti_tracer.h"
#include "collector/agent/failure.h"
#include "collector/agent/hooks/hardware_queues.h"
#include "collector/agent/hooks/hook_tracer.h"

namespace slicescope::agent {

std::shared_ptr<Tracer> startTracer(const TracerSetting& setting) {
    const Instructions& instructions = setting.connection->instructions;
    const auto announce = [&outbox = setting.connection->outbox](TracerKind kind, const std::string& reason) {
        outbox.sendFact(facts::kTracer, kind);
        outbox.sendFact(facts::kTracerReason, reason);
    };
    if (instructions.tracer != TracerKind::Auto) {
        announce(instructions.tracer, "it was asked for");
        return instructions.tracer == TracerKind::Cupti ? CuptiTracer::start(setting)
                                                        : HookTracer::start(setting);
    }
    // It waits for the GPU as it starts, and nothing tells for sure whether that wait will end.
    std::string whyNotCupti = "starting CUPTI can hang or crash a program that is already running";
    if (!instructions.isLate) {
        try {
            std::shared_ptr<Tracer> tracer = CuptiTracer::start(setting);
            announce(TracerKind::Cupti, "it is allowed, and starts before the program's first work");
            return tracer;
        } catch (const Failure& failure) {
            const std::string message = failure.what();
            // What follows is how to get CUPTI going, for those who insist on it.
            whyNotCupti = failure.kind() == Failure::Kind::NoCupti
                              ? "no libcupti was found"
                              : message.substr(0, (message + ' ').find(". "));
        }
    }
    if (hooks::hasOneQueue()) {
        throw Error(
            "it has set CUDA_DEVICE_MAX_CONNECTIONS to 1, so hooks would make its streams wait for each "
            "other, and " +
            whyNotCupti + ". If none of its kernels waits for other work, choose with --tracer.");
    }
    announce(TracerKind::Hooks, whyNotCupti);
    return HookTracer::start(setting);
}

}  // namespace slicescope::agent
