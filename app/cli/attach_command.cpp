#include "app/cli/attach_command.h"

#include <cstdio>

#include "app/cli/command_line.h"
#include "app/cli/served_capture.h"
#include "app/cli/tell.h"
#include "app/cli/trace_output.h"
#include "collector/recorder/target_choice.h"

namespace slicescope {
namespace {

constexpr const char* kExamples =
    "slicescope: attach needs a pid, a name or --all. For example:\n"
    "  slicescope attach --duration 5s infer.py\n"
    "  sudo slicescope attach --all --keep-last 30s\n";

}  // namespace

int runAttach(const AttachArguments& arguments) {
    if (arguments.output.speaksProtocol) {
        return arguments.hasTargets() ? serveAttach(arguments) : serveProcessList();
    }
    if (!arguments.hasTargets()) {
        std::fputs(kExamples, stderr);
        for (const pid_t pid : findCudaProcesses()) {
            tell(labelOf(pid) + " uses CUDA.");
        }
        return kExitUsage;
    }
    CaptureOptions options = optionsFor(arguments.capture);
    TraceOutput output(arguments.output, options);
    return output.finish(attachTo(arguments.targets, options, output.sink())) ? 0 : kExitFailed;
}

}  // namespace slicescope
