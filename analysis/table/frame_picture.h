#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/model/span.h"
#include "analysis/table/format.h"

namespace slicescope {

/// One frame's host time and GPU work, with times that count from its start. Its text is safe to print.
struct FramePicture {
    /// What a box is, or from `Changed` on, how it differs from the other picture.
    enum class Tone { Kernel, Copy, Host, Gap, Changed, Worse, Better, Unmatched };

    struct Box {
        Span span;
        /// An index into `rows`.
        std::uint32_t row = 0;
        Tone tone = Tone::Kernel;
        std::string label;
        /// What a comparison calls it.
        std::string item;
    };

    std::string title;
    /// The host's first, and then its streams.
    std::vector<std::string> rows;
    std::vector<Box> boxes;
    Nanos latency = 0;
    /// When the next frame begins.
    Nanos next = 0;

    std::string caption() const {
        return "ends after " + formatDuration(latency) + "; the next begins at the dashes, after " +
               formatDuration(next);
    }
};

/// A frame of usual length, before a change and after it.
struct FramePictures {
    FramePicture before;
    FramePicture after;
    /// Whose they are, where that is not plain.
    std::string title;

    /// The time that holds both.
    Nanos extent() const {
        return std::max({before.latency, before.next, after.latency, after.next, Nanos{1}});
    }
};

}  // namespace slicescope
