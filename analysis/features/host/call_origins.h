#pragma once

#include "analysis/features/host/stack_index.h"

namespace slicescope::host {

/// From where a call of CUDA's was made.
struct Origin {
    /// For a call on one of autograd's threads: the stack of the thread that asked for the backward pass.
    StackId asker = 0;
    StackId stack = 0;

    auto key() const { return std::pair<std::uint32_t, std::uint32_t>(asker, stack); }
    bool operator<(const Origin& other) const { return key() < other.key(); }
};

class CallOrigins {
public:
    explicit CallOrigins(const Analysis& analysis);

    Origin of(const Call& call) const;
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
