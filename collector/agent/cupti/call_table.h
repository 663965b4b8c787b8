#pragma once

#include <string>
#include <vector>

#include "collector/agent/cupti/cupti.h"
#include "collector/events/events.h"

namespace slicescope::agent {

struct ApiFunction {
    CUpti_CallbackDomain domain{};
    CUpti_CallbackId callback = 0;
    std::string name;
};

/// Why the agent must hear of a call as it happens. It makes a `Probe` itself, to learn the next correlation
/// id.
enum class Trigger { None, Wait, DeviceWait, Order, Allocation, Graph, ProfilerStart, ProfilerStop, Probe };

/// The runtime and driver functions that are recorded. It asks the loaded CUPTI for their names, so
/// it knows functions that are newer than our headers.
class CallTable {
public:
    explicit CallTable(const Cupti& cupti);

    const std::vector<ApiFunction>& functions() const { return functions_; }
    /// The rest of the runtime's, without their names.
    const std::vector<ApiFunction>& othersOfRuntime() const { return othersOfRuntime_; }
    /// An index into functions(), or kNone for a function that is not recorded.
    std::uint32_t find(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const;

    /// Those that have a trigger, without their names.
    const std::vector<ApiFunction>& triggers() const { return triggers_; }
    Trigger triggerOf(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const;
    /// Whether it is a function of the driver whose callers are noted. A runtime's call has the same
    /// correlation as the driver's within it.
    bool hasPlace(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const;

    /// CUDA 13.2 has 846 driver functions, and CUPTI rejects the ids that it does not know.
    static constexpr CUpti_CallbackId kCallbackLimit = 2048;

private:
    struct Slot {
        std::uint32_t function = kNone;
        Trigger trigger = Trigger::None;
        bool hasPlace = false;
    };

    std::vector<ApiFunction> functions_;
    std::vector<ApiFunction> othersOfRuntime_;
    std::vector<ApiFunction> triggers_;
    std::vector<Slot> slots_;
};

}  // namespace slicescope::agent
