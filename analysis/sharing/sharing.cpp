#include "analysis/sharing/sharing.h"

#include "analysis/sharing/concurrency.h"
#include "analysis/sharing/demand.h"
#include "analysis/sharing/measured_slice.h"
#include "analysis/sharing/overlaps.h"

namespace slicescope {
namespace {

/// Without switch records, all that is certain is that a tenant ran within its own kernels.
void assumeKernelsRanThrough(const Trace& trace, std::span<const TenantId> tenants, Sharing& sharing,
                             std::vector<Stay>& stays) {
    for (const TenantId id : tenants) {
        TenantSharing& tenant = sharing.tenants[id];
        if (tenant.source != Source::Measured) {
            forEachBusySpan(trace.tenant(id).kernels(), kAllTime,
                            [&](Span busy) { tenant.held.append(busy); });
            for (const Span& span : tenant.held.spans()) {
                stays.push_back({span.start, span.end, tenant.group, true});
            }
        }
    }
}

/// The clocks of two processes differ slightly, which can make their stays overlap.
void sortAndTrim(std::vector<Stay>& stays) {
    std::ranges::stable_sort(stays, {}, &Stay::start);
    Nanos free = kAllTime.start;
    for (Stay& stay : stays) {
        stay.start = std::max(stay.start, free);
        free = std::max(free, stay.end);
    }
    std::erase_if(stays, [](const Stay& stay) { return stay.end <= stay.start; });
}

void flagPreempted(std::span<const Kernel> kernels, TenantSharing& tenant) {
    auto stays = tenant.held.spans();
    for (std::size_t index = 0; index < kernels.size(); ++index) {
        while (!stays.empty() && stays.front().end <= kernels[index].start) {
            stays = stays.subspan(1);
        }
        // It must also have come back: an end just past the last stay is the clocks' error.
        tenant.flags[index].preempted = stays.size() > 1 && stays[1].start < kernels[index].end;
    }
}

Verdict judge(const Trace& trace, std::span<const TenantId> tenants, const Sharing& sharing) {
    int users = 0;
    bool grouped = false;
    for (const TenantId id : tenants) {
        const TenantSharing& tenant = sharing.tenants[id];
        if (std::ranges::any_of(tenant.flags,
                                [](KernelFlags is) { return is.preempted || is.interleaved; })) {
            return Verdict::TimeSliced;
        }
        users += trace.tenant(id).kernels().empty() ? 0 : 1;
        grouped = grouped || tenant.group != id;
    }
    if (users < 2) {
        return users == 0 ? Verdict::Unknown : Verdict::SingleProcess;
    }
    return grouped ? Verdict::Concurrent : Verdict::TookTurns;
}

std::string whyNoSlice(const GpuSharing& gpu) {
    switch (gpu.verdict) {
        case Verdict::Unknown: return "No kernel ran on this GPU.";
        case Verdict::SingleProcess: return "One process had the GPU to itself, so no slice ran out.";
        case Verdict::TookTurns: return "Each process left the GPU before its slice ran out.";
        case Verdict::Concurrent: return "The processes ran at the same time, so there were no turns.";
        case Verdict::TimeSliced: break;
    }
    return "Only " + std::to_string(gpu.timeSlice.samples) +
           " stays were cut at the end of their first grant, and " + std::to_string(kLeastSliceSamples) +
           " are needed. Record for longer with both programs busy.";
}

void analyseGpu(const Trace& trace, GpuId id, Sharing& sharing) {
    const std::vector<TenantId> tenants = trace.tenantsOn(id);
    const std::vector<RecordedStay> recorded = readRecordedStays(trace, tenants, sharing);
    for (const TenantId tenant : tenants) {
        sharing.tenants[tenant].demand = demandOf(trace.tenant(tenant));
    }
    groupConcurrentTenants(trace, tenants, sharing);
    flagOverlaps(trace, tenants, sharing);
    measureTimeSlice(trace, id, recorded, sharing);

    GpuSharing& gpu = sharing.gpus[id];
    gpu.stays.assign(recorded.begin(), recorded.end());
    assumeKernelsRanThrough(trace, tenants, sharing, gpu.stays);
    sortAndTrim(gpu.stays);
    for (const TenantId tenant : tenants) {
        flagPreempted(trace.tenant(tenant).kernels(), sharing.tenants[tenant]);
    }
    gpu.verdict = judge(trace, tenants, sharing);
    if (gpu.timeSlice.reason.empty()) {
        gpu.timeSlice.reason = whyNoSlice(gpu);
    }
}

}  // namespace

Sharing analyseSharing(const Trace& trace) {
    Sharing sharing;
    sharing.gpus.resize(trace.catalog().gpus().size());
    sharing.tenants.resize(trace.tenants().size());
    for (GpuId gpu = 0; gpu < sharing.gpus.size(); ++gpu) {
        analyseGpu(trace, gpu, sharing);
    }
    return sharing;
}

}  // namespace slicescope
