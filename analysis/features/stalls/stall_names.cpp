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
    static const std::array<CauseName, kGapCauses> kNames{{
        {causeOf("sync_wakeup"), "waking from syncs"},
        {causeOf("host_late"), "with the host outside CUDA"},
        {causeOf("launch_bound"), "waiting for launches"},
        {causeOf("pageable_copy"), "held by pageable copies"},
        {causeOf("implicit_sync"), "held by blocking calls"},
        {causeOf("sync"), "between syncs and the next launch"},
        {causeOf("copy"), "copying"},
        {causeOf("event"), "waiting for events"},
        {causeOf("time_slicing"), "waiting for other processes"},
        {causeOf("untraced_tenant"), "waiting for an unrecorded process"},
        {causeOf("migration"), "migrating memory"},
        {causeOf("module_load"), "loading modules"},
        {causeOf("profiler"), "in the profiler"},
        {causeOf("dispatch"), "dispatching"},
        {causeOf("headroom"), "of headroom"},
        {causeOf("setup"), "of set-up"},
        {causeOf("paused"), "not recorded"},
        {causeOf("unknown"), "of unknown cause"},
    }};
    return kNames.at(static_cast<std::size_t>(cause));
}

const Cause& nameOf(HoldCause cause) {
    constexpr std::array<std::string_view, kHoldCauses> kIds{
        "none",        "own_stream", "event",          "default_stream", "pageable_copy", "implicit_sync",
        "copy_engine", "full_sms",   "queue_blocking", "time_slicing",   "unknown"};
    return causeOf(kIds.at(static_cast<std::size_t>(cause)));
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
