#pragma once

#include "analysis/features/host/stack_index.h"

namespace slicescope::host {

/// A stack, and how its thread came to run it.
struct Origin {
    /// On one of autograd's threads: the stack of the thread that asked for the backward pass.
    StackId asker = 0;
    StackId stack = 0;

    /// The one that has the user's line.
    StackId main() const { return asker != 0 ? asker : stack; }
    auto key() const { return std::pair<std::uint32_t, std::uint32_t>(asker, stack); }
    bool operator<(const Origin& other) const { return key() < other.key(); }
};

class CallOrigins {
public:
    explicit CallOrigins(const Analysis& analysis);

    Origin of(const Call& call) const { return at(call.thread, call.start, catalog_.stackOf(call.function)); }
    Origin at(ThreadId thread, Nanos time, StackId stack) const;
    /// Takes the name of the kernel that it launched, if any. nvcc gives that name to a function of its own
    /// too.
    Site siteOf(Origin origin, StringId kernel = 0) const;

private:
    const Catalog& catalog_;
    const StackIndex& index_;
    /// By ProcessId, sorted: when a thread was seen to be in a backward pass, and where.
    std::vector<std::vector<std::pair<Nanos, StackId>>> backwards_;
};

const CallOrigins& callOriginsOf(const Analysis& analysis);

}  // namespace slicescope::host
