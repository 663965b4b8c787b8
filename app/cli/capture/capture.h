#pragma once

#include <optional>
#include <string>

#include "app/cli/result_file.h"
#include "collector/recorder/capture_session.h"
#include "collector/recorder/commands.h"

// What `record`, `attach` and `top` share.
namespace slicescope {

struct CaptureArguments {
    /// Empty for the default.
    std::string tracer;
    std::string cpu;
    std::string cupti;
    bool light = false;
    /// Empty for the default.
    std::string memoryMode;
    bool profilerRange = false;
    bool noDrainCheck = false;
    bool noCtxsw = false;
    std::optional<Nanos> samplePeriod;
    std::optional<Nanos> delay;
    std::optional<Nanos> duration;
};

CaptureOptions optionsFor(const CaptureArguments& arguments);
FileOutput fileOutputFor(const OutputArguments& arguments);
/// Prints the summary of a finished file, or the failure. Returns whether all went well.
bool summarise(const CaptureSession& session, const std::optional<std::string>& failure);

// `record` and `attach` with --protocol. Each returns the exit status.

int serveRecord(const std::vector<Command>& commands, const CaptureArguments& capture,
                const OutputArguments& output);
int serveAttach(const struct AttachArguments& arguments);
/// Lists the CUDA processes once a second, until told to stop.
int serveProcessList();

}  // namespace slicescope
