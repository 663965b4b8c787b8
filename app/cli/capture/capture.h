#pragma once

#include <optional>
#include <string>

#include "app/cli/result_file.h"
#include "collector/recorder/capture_session.h"

// What `record`, `attach` and `top` share.
namespace slicescope {

struct CaptureArguments {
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
/// Closes the file and prints its summary, or says why there is none. Returns whether all went well.
bool finishAndSummarise(CaptureSession& session, const CaptureOutcome& outcome);

}  // namespace slicescope
