#pragma once

#include <optional>
#include <string>

#include "collector/recorder/capture_options.h"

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

}  // namespace slicescope
