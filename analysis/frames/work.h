#pragma once

#include <string>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope::frames {

/// Counts through a tenant's kernels, and then through its transfers.
using WorkId = std::uint32_t;

/// A kernel, copy or memset, as far as frames care.
struct Work {
    Span span;
    StreamId stream = 0;
    /// Null if it was not recorded.
    const Call* call = nullptr;
    /// Equal for launches of one kernel, and for transfers of one kind.
    std::uint64_t identity = 0;
    bool isKernel = false;

    Nanos issued() const { return call != nullptr ? std::min(call->start, span.start) : span.start; }
    ThreadId thread() const { return call != nullptr ? call->thread : kNone; }
};

/// A tenant's GPU work in the order in which the host issued it.
class WorkList {
public:
    WorkList(const Trace& trace, TenantId tenant);

    Work operator[](WorkId id) const;
    const std::vector<WorkId>& inOrder() const { return order_; }
    const Trace& trace() const { return trace_; }
    const Tenant& tenant() const { return tenant_; }

private:
    const Trace& trace_;
    const Tenant& tenant_;
    std::vector<WorkId> order_;
};

/// A frame before it is timed.
struct Draft {
    Nanos start = 0;
    std::vector<WorkId> work;
};

struct DraftSeries {
    std::string name;
    /// Sorted by start. None is without work.
    std::vector<Draft> drafts;
};

/// It takes this many to be a repetition.
inline constexpr std::size_t kLeastFrames = 3;

/// Equal for stretches of work that are alike, even if parallel streams change their order.
std::uint64_t signatureOf(const WorkList& list, std::span<const WorkId> work);

}  // namespace slicescope::frames
