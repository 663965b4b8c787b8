#pragma once

#include <functional>
#include <memory>

#include "analysis/table/scope.h"
#include "analysis/timeline/timeline.h"

namespace slicescope {

/// An open trace. It never changes, so any thread may read it.
struct Document {
    explicit Document(Analysis analysed, std::vector<ProcessId> only = {})
        : analysis(std::move(analysed)), timeline(analysis), shown(std::move(only)) {}
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    Scope scopeOf(Span range) const { return {analysis, range, shown}; }

    Analysis analysis;
    Timeline timeline;
    /// The processes in focus; empty for all.
    std::vector<ProcessId> shown;
};

using SharedDocument = std::shared_ptr<const Document>;

/// Moves the timeline to a span, and to the process's event there if it has one.
using ShowEvidence = std::function<void(Span evidence, ProcessId process)>;

/// Goes where a fact about that process's event leads.
using FollowLead = std::function<void(const Lead& lead, ProcessId process)>;

/// All that can be said of a trace besides its files and a range, as the options of `report` say it.
struct Settings {
    AnalysisOptions analysis;
    std::vector<std::int64_t> pids;
};

}  // namespace slicescope
