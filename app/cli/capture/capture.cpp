#include "app/cli/capture/capture.h"

#include "analysis/io/export/output.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/platform/agent_file.h"
#include "collector/remote/job.h"

namespace slicescope {
namespace {

MemoryMode memoryModeOf(const CaptureArguments& arguments) {
    if (arguments.memoryMode.empty()) {
        return arguments.light ? MemoryMode::Off : MemoryMode::Auto;
    }
    return enumNamed<MemoryMode>(arguments.memoryMode).value_or(MemoryMode::Off);
}

/// Naming what only CUPTI has is asking for it.
TracerKind tracerOf(const CaptureArguments& arguments) {
    const TracerKind asked = enumNamed<TracerKind>(arguments.tracer).value_or(TracerKind::Auto);
    const bool wantsCounters = memoryModeOf(arguments) == MemoryMode::Native;
    if (asked == TracerKind::Hooks && (wantsCounters || !arguments.cupti.empty())) {
        throw Error(std::string(wantsCounters ? "--um native" : "--cupti") +
                    " needs CUPTI, which --tracer hooks does not use. Leave one of them out.");
    }
    return wantsCounters || !arguments.cupti.empty() ? TracerKind::Cupti : asked;
}

}  // namespace

CaptureOptions optionsFor(const CaptureArguments& arguments) {
    using std::chrono::nanoseconds;
    return {
        .agent = agentBesideExecutable(),
        .tracer = tracerOf(arguments),
        .cupti = arguments.cupti,
        .isLight = arguments.light,
        .recordsThreads = !arguments.light && enumNamed<CpuMode>(arguments.cpu) != CpuMode::Off,
        .memoryMode = memoryModeOf(arguments),
        .awaitsProfilerStart = arguments.profilerRange,
        .checksDrain = !arguments.noDrainCheck,
        .delay = nanoseconds(arguments.delay.value_or(0)),
        .duration = arguments.duration ? std::optional(nanoseconds(*arguments.duration)) : std::nullopt,
        .chip = {arguments.samplePeriod ? std::optional(nanoseconds(*arguments.samplePeriod)) : std::nullopt,
                 !arguments.noCtxsw},
        .warn = tell};
}

FileOutput fileOutputFor(const OutputArguments& arguments) {
    const ExistingFile ifNamed = arguments.force ? ExistingFile::Replace : ExistingFile::Refuse;
    return {.name = [named = arguments.file] { return named.empty() ? datedName() : named; },
            .existing = arguments.file.empty() ? ExistingFile::Avoid : ifNamed,
            .keepLast = arguments.keepLast,
            .onSaved = [](const std::filesystem::path& path) { announce(path, ", and goes on recording."); },
            .whyNoMoreSpace = []() -> std::optional<std::string> {
                const std::optional<remote::Job>& job = remote::Job::ofThisProcess();
                if (job && pathExists(job->haltSign())) {
                    return "the disk was nearly full, and the link had dropped";
                }
                return std::nullopt;
            },
            .mostBytes = arguments.mostKeptBytes};
}

bool summarise(const CaptureSession& session, const std::optional<std::string>& failure) {
    if (failure) {
        tell(*failure);
    } else if (announce(session.path())) {
        Output().write(summaryOf(session.path()));
    }
    return !failure;
}

}  // namespace slicescope
