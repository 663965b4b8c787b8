#pragma once

#include "app/cli/capture/attach_command.h"
#include "collector/recorder/commands.h"

// `record` and `attach` with --protocol. Each returns the exit status.
namespace slicescope {

int serveRecord(const std::vector<Command>& commands, const CaptureArguments& capture,
                const OutputArguments& output);
int serveAttach(const AttachArguments& arguments);
/// Lists the CUDA processes once a second, until told to stop.
int serveProcessList();

}  // namespace slicescope
