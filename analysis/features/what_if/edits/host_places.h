#pragma once

#include "analysis/features/host/call_origins.h"
#include "analysis/features/ranges/attribution.h"
#include "analysis/features/what_if/model/model.h"

// In which ranges and functions the time of a link on the host was spent.
namespace slicescope::what_if {

/// Visits the parts of the link's span in order, each with the innermost range that its thread was in.
template <class Visit>
void forEachRangeIn(RangeCursor& cursor, const LinkNote& note, Visit visit) {
    for (Nanos time = note.span.start; time < note.span.end;) {
        const auto [node, until] = cursor.at(note.thread, time);
        const Nanos end = std::clamp(until, time + 1, note.span.end);
        visit(node, Span{std::exchange(time, end), end});
    }
}

/// The range within which that work was launched, or for a graph, captured.
NodeId rangeOfWork(const Attribution& attribution, const Trace& trace, GpuProcessId owner, WorkId work);

/// Most links are too short to hold a sample. So those that lead from one place in the code to another share
/// theirs.
class HostFunctions {
public:
    HostFunctions(const Analysis& analysis, const Model& model, const Program& program);

    struct Part {
        host::Origin origin;
        /// Of the link's time.
        double share = 0;
    };
    /// Empty if the trace has no stacks, or the link is not on the host.
    std::span<const Part> partsOf(LinkId link) const;
    /// Links with the same parts have the same number, below pools(). kNone for one with no parts.
    std::uint32_t poolOf(LinkId link) const {
        return pools_.empty() ? std::uint32_t{kNone} : pools_[link - firstLink_];
    }
    std::size_t pools() const { return parts_.size(); }
    /// How many samples the link's parts rest on.
    std::int64_t samplesOf(LinkId link) const { return samples_[poolOf(link)]; }

private:
    LinkId firstLink_;
    std::vector<std::uint32_t> pools_;
    std::vector<std::vector<Part>> parts_;
    std::vector<std::int64_t> samples_;
};

/// By StackId: whether any of its frames is that function. A method goes by its whole name, or by the last
/// part.
std::vector<bool> stacksWithin(const Catalog& catalog, std::string_view function);

}  // namespace slicescope::what_if
