#include "analysis/features/stalls/stall_names.h"

#include <fmt/format.h>

#include "analysis/features/stalls/streams/engines.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

std::string workName(const Trace& trace, const GpuProcess& gpuProcess, WorkId work) {
    const Transfer* transfer = frames::transferOf(gpuProcess, work);
    if (transfer == nullptr) {
        return "kernel " +
               shortKernelName(trace.catalog().text(trace.launchOf(gpuProcess.kernels()[work]).name));
    }
    const char* const noun = isUpload(transfer->kind)     ? "upload"
                             : isDownload(transfer->kind) ? "download"
                             : transfer->isMemset()       ? "memset"
                                                          : "copy";
    return fmt::format("{} of {}", noun, formatBytes(transfer->bytes));
}

std::string streamLabel(const Trace& trace, StreamId stream) {
    const Stream& described = trace.catalog().streams()[stream];
    return described.kind == StreamKind::Null ? "the default stream"
                                              : fmt::format("stream {}", described.number);
}

}  // namespace

const CauseName& nameOf(GapCause cause) {
    static constexpr std::array<CauseName, kGapCauses> kNames{{
        {"sync_wakeup", "Late wake-up", "The thread woke late from a sync", "waking from syncs"},
        {"host_late", "Late host", "The host was busy or asleep outside CUDA", "with the host outside CUDA"},
        {"launch_bound", "Slow launches", "Launches came too slowly", "waiting for launches"},
        {"pageable_copy", "Pageable copy", "A copy of pageable memory held the host",
         "held by pageable copies"},
        {"implicit_sync", "Blocking call", "A call such as cudaFree held the host", "held by blocking calls"},
        {"sync", "Sync round trip", "The step from a sync to the next launch",
         "between syncs and the next launch"},
        {"copy", "Copy", "A copy or a memset ran, or the next copy was being issued", "copying"},
        {"event", "Event", "It waited for an event, for graphics or for another GPU", "waiting for events"},
        {"time_slicing", "Another process", "Another process held the GPU", "waiting for other processes"},
        {"untraced_tenant", "Unrecorded process", "An unrecorded process held the GPU",
         "waiting for an unrecorded process"},
        {"migration", "Migration", "Unified memory was migrating", "migrating memory"},
        {"module_load", "Module loading", "Code was being loaded or compiled", "loading modules"},
        {"profiler", "Profiler", "The profiler's own work", "in the profiler"},
        {"dispatch", "Dispatch", "Work was on its way to the SMs", "dispatching"},
        {"headroom", "Headroom", "It waited for its next frame", "of headroom"},
        {"setup", "Set-up", "Set-up, warm-up and tear-down", "of set-up"},
        {"paused", "Paused", "The program had paused the recording", "not recorded"},
        {"unknown", "Unknown", "The trace does not tell, or lacks the records", "of unknown cause"},
    }};
    return kNames.at(static_cast<std::size_t>(cause));
}

const CauseName& nameOf(HoldCause cause) {
    static constexpr std::array<CauseName, kHoldCauses> kNames{{
        {"none", "Nothing", "It started as soon as it was launched"},
        {"own_stream", "Its own stream", "Earlier work in its stream"},
        {"event", "An event", "Its stream waited for an event or for graphics"},
        {"default_stream", "The default stream",
         "The default stream and blocking streams wait for each other"},
        {"pageable_copy", "A pageable copy", "A copy of pageable memory held the host"},
        {"implicit_sync", "An implicit sync", "A call such as cudaFree held the host"},
        {"copy_engine", "A busy copy engine", "Other copies in the same direction"},
        {"full_sms", "Full SMs", "Other kernels left no room"},
        {"queue_blocking", "A shared queue", "Unrelated work was waiting ahead of it in a hardware queue"},
        {"time_slicing", "Another process", "Another process held the GPU"},
        {"unknown", "Unknown", "The trace does not tell"},
    }};
    return kNames.at(static_cast<std::size_t>(cause));
}

GapCause causeNamed(std::string_view id) {
    auto cause = GapCause::Unknown;
    for (std::size_t index = 0; index < kGapCauses; ++index) {
        cause = nameOf(static_cast<GapCause>(index)).id == id ? static_cast<GapCause>(index) : cause;
    }
    return cause;
}

std::string workLabel(const Trace& trace, const GpuProcess& gpuProcess, WorkId work) {
    return workName(trace, gpuProcess, work) + " in " +
           streamLabel(trace, frames::workOf(trace, gpuProcess, work).stream);
}

}  // namespace slicescope
