#include "app/cli/capture/capture.h"

#include "app/cli/tell.h"
#include "collector/platform/agent_file.h"

namespace slicescope {
namespace {

MemoryMode memoryModeOf(const CaptureArguments& arguments) {
    if (arguments.memoryMode.empty()) {
        return arguments.light ? MemoryMode::Off : MemoryMode::Auto;
    }
    return enumNamed<MemoryMode>(arguments.memoryMode).value_or(MemoryMode::Off);
}

}  // namespace

CaptureOptions optionsFor(const CaptureArguments& arguments) {
    using std::chrono::nanoseconds;
    return {
        .agent = agentBesideExecutable(),
        .cupti = arguments.cupti,
        .isLight = arguments.light,
        .memoryMode = memoryModeOf(arguments),
        .awaitsProfilerStart = arguments.profilerRange,
        .checksDrain = !arguments.noDrainCheck,
        .delay = nanoseconds(arguments.delay.value_or(0)),
        .duration = arguments.duration ? std::optional(nanoseconds(*arguments.duration)) : std::nullopt,
        .chip = {arguments.samplePeriod ? std::optional(nanoseconds(*arguments.samplePeriod)) : std::nullopt,
                 !arguments.noCtxsw},
        .warn = tell};
}

}  // namespace slicescope
