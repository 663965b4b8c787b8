#include "collector/agent/call_table.h"

#include "collector/events/events.h"

namespace slicescope::agent {
namespace {

/// CUDA 13.2 has 846 driver functions, and CUPTI rejects the ids that it does not know.
constexpr CUpti_CallbackId kCallbackLimit = 2048;

std::size_t slotOf(CUpti_CallbackDomain domain, CUpti_CallbackId callback) {
    return callback + (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? kCallbackLimit : 0);
}

}  // namespace

CallTable::CallTable(const Cupti& cupti) : indexBySlot_(2 * kCallbackLimit, kNone) {
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
        for (CUpti_CallbackId callback = 1; callback < kCallbackLimit; ++callback) {
            const char* fullName = nullptr;
            if (cupti.getCallbackName(domain, callback, &fullName) != CUPTI_SUCCESS || fullName == nullptr) {
                continue;
            }
            const std::string_view name = plainFunctionName(fullName);
            if (const CallKind kind = classifyCall(name); kind != CallKind::Other) {
                indexBySlot_[slotOf(domain, callback)] = static_cast<std::uint32_t>(functions_.size());
                functions_.push_back({domain, callback, kind, std::string(name)});
            }
        }
    }
}

std::uint32_t CallTable::find(CUpti_CallbackDomain domain, CUpti_CallbackId callback) const {
    return callback < kCallbackLimit ? indexBySlot_[slotOf(domain, callback)] : kNone;
}

}  // namespace slicescope::agent
