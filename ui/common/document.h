#pragma once

#include <functional>
#include <memory>

#include "analysis/timeline/timeline.h"

namespace slicescope {

/// An open trace. It never changes, so any thread may read it.
struct Document {
    explicit Document(Analysis analysed) : analysis(std::move(analysed)), timeline(analysis) {}
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    Analysis analysis;
    Timeline timeline;
};

using SharedDocument = std::shared_ptr<const Document>;

/// Moves the timeline to a span, and to the process's event there if it has one.
using ShowEvidence = std::function<void(Span evidence, ProcessId process)>;

}  // namespace slicescope
