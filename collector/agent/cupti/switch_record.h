#pragma once

#include <cupti.h>

#include <cstddef>
#include <cstdint>

namespace slicescope::agent {

/// CUPTI's context switch record, spelled out so that a build against the headers of 13.0 reads
/// it too. Start and End bound one stay on the GPU, not one switch as NVIDIA's header has it.
struct SwitchRecord {
    static constexpr auto kKind = static_cast<CUpti_ActivityKind>(57);
    static constexpr std::uint32_t kStart = 1;
    static constexpr std::uint32_t kEnd = 2;

    CUpti_ActivityKind kind;
    std::uint32_t contextId;
    std::uint64_t timestamp;
    std::uint32_t operation;
};

#if CUPTI_API_VERSION >= 130200
static_assert(SwitchRecord::kKind == CUPTI_ACTIVITY_KIND_COMPUTE_ENGINE_CTX_SWITCH);
static_assert(SwitchRecord::kStart == CUPTI_COMPUTE_ENGINE_CTX_SWITCH_OPERATION_START);
static_assert(SwitchRecord::kEnd == CUPTI_COMPUTE_ENGINE_CTX_SWITCH_OPERATION_END);
static_assert(offsetof(SwitchRecord, contextId) == offsetof(CUpti_ActivityComputeEngineCtxSwitch, contextId));
static_assert(offsetof(SwitchRecord, timestamp) == offsetof(CUpti_ActivityComputeEngineCtxSwitch, timestamp));
static_assert(offsetof(SwitchRecord, operation) ==
              offsetof(CUpti_ActivityComputeEngineCtxSwitch, operationType));
static_assert(sizeof(SwitchRecord) <= sizeof(CUpti_ActivityComputeEngineCtxSwitch));
static_assert(sizeof(SwitchRecord::contextId) == sizeof(CUpti_ActivityComputeEngineCtxSwitch::contextId));
static_assert(sizeof(SwitchRecord::timestamp) == sizeof(CUpti_ActivityComputeEngineCtxSwitch::timestamp));
static_assert(sizeof(SwitchRecord::operation) == sizeof(CUpti_ActivityComputeEngineCtxSwitch::operationType));
#endif

}  // namespace slicescope::agent
