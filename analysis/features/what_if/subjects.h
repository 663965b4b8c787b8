#pragma once

#include "analysis/features/what_if/critical_path.h"
#include "analysis/features/what_if/edits/host_places.h"

namespace slicescope::what_if {

/// Numbers the subjects of one program's tasks and links.
class Subjects {
public:
    Subjects(const Analysis& analysis, const Model& model, const Program& program, const Loop& loop);

    std::uint32_t of(Subject subject);
    std::uint32_t ofWork(TaskId task);
    /// The parts of a link, in order, with their shares of its recorded time. Valid until the next call.
    std::span<const std::pair<std::uint32_t, double>> partsOf(LinkId link);

    const std::vector<Subject>& all() const { return all_; }

private:
    void addHostParts(LinkId link);
    std::uint32_t ofRange(NodeId node);
    std::uint32_t ofOrigin(host::Origin origin);

    const Analysis& analysis_;
    const Model& model_;
    const Loop& loop_;
    const RangeTree& tree_;
    RangeCursor cursor_;
    HostFunctions functions_;
    std::vector<Subject> all_;
    std::map<Subject, std::uint32_t> numbers_;
    std::unordered_map<std::uint64_t, std::uint32_t> works_;
    std::unordered_map<FunctionId, std::uint32_t> calls_;
    std::unordered_map<NodeId, std::uint32_t> ranges_;
    std::map<host::Origin, std::uint32_t> origins_;
    std::vector<std::pair<std::uint32_t, double>> parts_;
};

}  // namespace slicescope::what_if
