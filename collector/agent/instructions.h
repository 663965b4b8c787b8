#pragma once

#include <cstdlib>
#include <string>

#include "collector/events/events.h"
#include "collector/events/facts.h"
#include "collector/wire/handshake.h"

namespace slicescope::agent {

/// What a recorder wants of this process.
struct Instructions {
    TracerKind tracer = TracerKind::Auto;
    std::string namedCupti;
    std::string fallbackCupti;
    /// Whichever of the two is given, if the recorder attached.
    OpenFile cuptiFile;
    bool isLight = false;
    bool takesStacks = false;
    bool admitsReader = false;
    bool awaitsProfilerStart = false;
    Nanos startAt = 0;
    bool isGpuSaturated = false;
    MemoryMode memoryMode = MemoryMode::Off;
    /// The program has used CUDA unseen.
    bool isLate = false;

    static Instructions fromEnvironment() {
        return read([](const char* name) {
            const char* const value = secure_getenv(name);
            return std::string(value != nullptr ? value : "");
        });
    }

    static Instructions fromOrder(wire::Order order) {
        Instructions instructions = read([&order](const char* name) { return order.variables[name]; });
        if (const std::string own = fromEnvironment().namedCupti;
            instructions.namedCupti.empty() && !own.empty()) {
            instructions.namedCupti = own;
        } else {
            instructions.cuptiFile = std::move(order.cupti);
        }
        instructions.isLate = true;
        return instructions;
    }

private:
    template <class Lookup>
    static Instructions read(Lookup valueOf) {
        return {
            .tracer = enumNamed<TracerKind>(valueOf(wire::kTracerVariable)).value_or(TracerKind::Auto),
            .namedCupti = valueOf(wire::kCuptiVariable),
            .fallbackCupti = valueOf(wire::kFallbackCuptiVariable),
            .isLight = !valueOf(wire::kLightVariable).empty(),
            .takesStacks = !valueOf(wire::kStacksVariable).empty(),
            .admitsReader = !valueOf(wire::kReaderVariable).empty(),
            .awaitsProfilerStart = !valueOf(wire::kProfilerRangeVariable).empty(),
            .startAt = std::atoll(valueOf(wire::kStartVariable).c_str()),
            .isGpuSaturated = !valueOf(wire::kDrainCheckVariable).empty(),
            .memoryMode = enumNamed<MemoryMode>(valueOf(wire::kMemoryVariable)).value_or(MemoryMode::Off)};
    }
};

}  // namespace slicescope::agent
