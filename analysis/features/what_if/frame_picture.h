#pragma once

#include "analysis/features/what_if/prediction.h"

namespace slicescope::what_if {

/// One frame's host time and GPU work, with times that count from its start.
struct FramePicture {
    struct Box {
        Span span;
        /// An index into `rows`.
        std::uint32_t row = 0;
        PathKind kind = PathKind::Kernel;
        /// Safe to print.
        std::string label;
        /// The change made it longer or shorter.
        bool isChanged = false;
    };

    /// Its threads, and then its streams.
    std::vector<std::string> rows;
    std::vector<Box> boxes;
    Nanos latency = 0;
    /// When the next frame begins.
    Nanos next = 0;
};

/// A frame of usual length, before the change and after it. Both have the same rows.
struct FramePictures {
    FramePicture before;
    FramePicture after;
};

/// Nothing if the process has no two frames in a row.
std::optional<FramePictures> pictureChange(const Scope& scope, ProcessId process, const Plan& plan);

}  // namespace slicescope::what_if
