#include "collector/agent/cupti/call_table.h"

#include "collector/agent/stacks/call_places.h"
#include "collector/events/call_kind.h"

namespace slicescope::agent {
namespace {

std::size_t slotOf(CUpti_CallbackDomain domain, CUpti_CallbackId callback) {
    return callback + (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CallTable::kCallbackLimit : 0);
}

Trigger classifyTrigger(std::string_view name) {
    const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (has("GraphLaunch") || has("GraphInstantiate") || has("GraphUpload") || has("StreamBeginCapture")) {
        return Trigger::Graph;
    }
    if (name.ends_with("ProfilerStart")) {
        return Trigger::ProfilerStart;
    }
    if (name.ends_with("ProfilerStop")) {
        return Trigger::ProfilerStop;
    }
    if (name == "cuDriverGetVersion") {
        return Trigger::Probe;
    }
    switch (classifyCall(name)) {
        case CallKind::Sync: return has("Stream") || has("Event") ? Trigger::Wait : Trigger::DeviceWait;
        case CallKind::EventRecord:
        case CallKind::StreamWait: return name.starts_with("cuda") ? Trigger::None : Trigger::Order;
        case CallKind::Allocate: return Trigger::Allocation;
        default: return Trigger::None;
    }
}

}  // namespace

CallTable::CallTable(const Cupti& cupti) : slots_(2 * kCallbackLimit) {
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
        for (CUpti_CallbackId callback = 1; callback < kCallbackLimit; ++callback) {
            const char* fullName = nullptr;
            if (cupti.getCallbackName(domain, callback, &fullName) != CUPTI_SUCCESS || fullName == nullptr) {
                continue;
            }
            const std::string_view name = plainFunctionName(fullName);
            Slot& slot = slots_[slotOf(domain, callback)];
            slot.trigger = classifyTrigger(name);
            slot.hasPlace = domain == CUPTI_CB_DOMAIN_DRIVER_API && CallPlaces::isWanted(name);
            if (slot.trigger != Trigger::None) {
                triggers_.push_back({domain, callback});
            }
            if (isRecordedCall(name)) {
                slot.function = static_cast<std::uint32_t>(functions_.size());
                functions_.push_back({domain, callback, std::string(name)});
            } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
                othersOfRuntime_.push_back({domain, callback});
            }
        }
    }
}

std::uint32_t CallTable::find(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const {
    return callback < kCallbackLimit ? slots_[slotOf(domain, callback)].function : kNone;
}

bool CallTable::hasPlace(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const {
    return callback < kCallbackLimit && slots_[slotOf(domain, callback)].hasPlace;
}

Trigger CallTable::triggerOf(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const {
    return callback < kCallbackLimit ? slots_[slotOf(domain, callback)].trigger : Trigger::None;
}

}  // namespace slicescope::agent
