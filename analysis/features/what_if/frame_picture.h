#pragma once

#include "analysis/features/what_if/prediction.h"
#include "analysis/table/frame_picture.h"

namespace slicescope::what_if {

/// Nothing if the process has no two frames in a row.
std::optional<FramePictures> pictureChange(const Scope& scope, ProcessId process, const Plan& plan);

}  // namespace slicescope::what_if
