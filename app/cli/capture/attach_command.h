#pragma once

#include "app/cli/capture/capture.h"
#include "app/cli/result_file.h"
#include "collector/recorder/attachment.h"

namespace slicescope {

struct AttachArguments {
    Targets targets;
    CaptureArguments capture;
    OutputArguments output;

    bool hasTargets() const { return !targets.words.empty() || targets.all; }
};

int runAttach(const AttachArguments& arguments);

}  // namespace slicescope
