#include <cstdio>

#include "app/cli/capture/capture.h"
#include "app/cli/command_line.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "collector/recorder/target_choice.h"

namespace slicescope {
namespace {

constexpr const char* kAttachExamples =
    "slicescope: attach needs a pid, a name or --all. For example:\n"
    "  slicescope attach --duration 5s infer.py\n"
    "  sudo slicescope attach --all --keep-last 30s\n";

}  // namespace

int runAttach(const AttachArguments& arguments) {
    if (arguments.output.speaksProtocol) {
        return arguments.hasTargets() ? serveAttach(arguments) : serveProcessList();
    }
    if (!arguments.hasTargets()) {
        std::fputs(kAttachExamples, stderr);
        for (const pid_t pid : findCudaProcesses()) {
            tell(labelOf(pid) + " uses CUDA.");
        }
        return kExitUsage;
    }
    CaptureSession session(optionsFor(arguments.capture), fileOutputFor(arguments.output));
    return finishAndSummarise(session, attachTo(arguments.targets, session.options(), session.sink()))
               ? 0
               : kExitFailed;
}

}  // namespace slicescope
