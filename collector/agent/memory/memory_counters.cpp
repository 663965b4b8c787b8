#include <array>
#include <span>
#include <vector>

#include "collector/agent/memory/memory_calls.h"

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name

namespace slicescope::agent {
namespace {

using Kind = MemoryEvent::Kind;
using Detail = MemoryEvent::Detail;

/// Those that more systems have come first.
constexpr std::array kCounters{
    COUNTER(BYTES_TRANSFER_HTOD), COUNTER(BYTES_TRANSFER_DTOH), COUNTER(CPU_PAGE_FAULT_COUNT),
    COUNTER(GPU_PAGE_FAULT),      COUNTER(THRASHING),           COUNTER(THROTTLING),
    COUNTER(REMOTE_MAP),          COUNTER(BYTES_TRANSFER_DTOD)};

// By CUPTI's values, which start at 1.
constexpr std::array kMigrationCauses{Detail::User, Detail::Coherence, Detail::Speculation, Detail::Eviction,
                                      Detail::AccessCounters};
constexpr std::array kMapCauses{Detail::Coherence, Detail::Thrashing, Detail::Policy, Detail::OutOfMemory,
                                Detail::Eviction};
constexpr std::array kAccesses{Detail::Read, Detail::Write, Detail::Atomic, Detail::PrefetchAccess};

}  // namespace

CUptiResult configureMemoryCounters(const Cupti& cupti, std::uint32_t devices) {
    if (cupti.configureMemoryCounters == nullptr) {
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> settings;
    for (std::uint32_t device = 0; device < devices; ++device) {
        for (const auto counter : std::span(kCounters).first(kCounters.size() - (devices > 1 ? 0 : 1))) {
            settings.push_back(
                {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_SINGLE_DEVICE, counter, device, 1});
        }
    }
    return cupti.configureMemoryCounters(settings.data(), static_cast<std::uint32_t>(settings.size()));
}

wire::Memory readMemoryCounter(const CUpti_ActivityUnifiedMemoryCounter2& record) {
    const auto detailIn = [&record](std::span<const Detail> details) {
        return record.flags - 1 < details.size() ? details[record.flags - 1] : Detail::Unknown;
    };
    const auto span = [&record](Kind kind, std::uint32_t device, Detail detail = Detail::Unknown) {
        return wire::Memory{.start = static_cast<Nanos>(record.start),
                            .end = static_cast<Nanos>(record.end),
                            .address = record.address,
                            .amount = static_cast<std::int64_t>(record.value),
                            .device = device,
                            .kind = kind,
                            .detail = detail};
    };
    const auto instant = [](wire::Memory event) {
        event.end = event.start;
        return event;
    };
    switch (record.counterKind) {
        case COUNTER(BYTES_TRANSFER_HTOD):
            return span(Kind::MigrationToDevice, record.dstId, detailIn(kMigrationCauses));
        case COUNTER(BYTES_TRANSFER_DTOH):
            return span(Kind::MigrationToHost, record.srcId, detailIn(kMigrationCauses));
        case COUNTER(BYTES_TRANSFER_DTOD):
            return span(Kind::MigrationToPeer, record.dstId, detailIn(kMigrationCauses));
        case COUNTER(GPU_PAGE_FAULT): return span(Kind::GpuFaultGroup, record.srcId, detailIn(kAccesses));
        case COUNTER(THROTTLING): return span(Kind::Throttling, record.srcId);
        // Its source is a mask of the devices that fight.
        case COUNTER(THRASHING): return instant(span(Kind::Thrashing, kNone));
        case COUNTER(REMOTE_MAP): return instant(span(Kind::RemoteMap, record.dstId, detailIn(kMapCauses)));
        case COUNTER(CPU_PAGE_FAULT_COUNT): {
            // Its value is the faulting instruction's address.
            wire::Memory fault = instant(span(Kind::CpuFault, kNone));
            fault.amount = 1;
            return fault;
        }
        default: return {};
    }
}

}  // namespace slicescope::agent
