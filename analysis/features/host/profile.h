#pragma once

#include "analysis/features/host/call_origins.h"
#include "analysis/table/flame_graph.h"
#include "analysis/table/scope.h"

namespace slicescope::host {

/// Time that one stack is charged.
struct Charge {
    ProcessId process = 0;
    /// kNone where the threads are not told apart.
    ThreadId thread = kNone;
    Origin origin;
    /// What it led to, such as a kernel's name or `[asleep]`. Safe to print, and may be empty.
    std::string outcome;
    Nanos time = 0;
    Span evidence;
};

/// Of the processes that are shown.
std::vector<Charge> profileOf(const Scope& scope, Weight weight);
/// The outermost first.
std::vector<StackId> framesIn(const StackTable& stacks, Origin origin);
std::string whyNoProfile(Weight weight);

/// Without `withLibraries`, it keeps the program's own frames, and the one that names what they called.
FlameGraph flameGraphOf(const Scope& scope, Weight weight, bool withLibraries);

}  // namespace slicescope::host
