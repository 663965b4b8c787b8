#pragma once

#include <map>
#include <set>
#include <utility>

#include "analysis/features/memory/memory_types.h"

namespace slicescope {

/// Which managed allocations a launch can reach, kept so that a launch costs nothing for each allocation
/// that stays where it is.
class Attachments {
public:
    explicit Attachments(std::vector<Allocation>& allocations)
        : allocations_(allocations), members_(allocations.size()) {}

    /// `stream` is kNone for all streams.
    void attach(AllocationId id, StreamId stream) {
        detach(id);
        Group& group = groups_[stream];
        members_[id] = {&group, group.launches, group.opaqueLaunches, members_[id].onGpu};
        group.bytes += allocations_[id].bytes;
        setOnGpu(id, isOnGpu(id));
    }

    /// Also settles the allocation's counts of launches.
    void detach(AllocationId id) {
        const bool wasGlobal = isGlobal(id);
        Member& member = members_[id];
        if (Group* group = std::exchange(member.group, nullptr)) {
            Allocation& allocation = allocations_[id];
            allocation.possibleLaunches += group->opaqueLaunches - member.opaqueLaunchesBefore;
            allocation.launchesWhileGlobal += wasGlobal ? group->launches - member.launchesBefore : 0;
            group->bytes -= allocation.bytes;
            group->offGpu.erase(id);
        }
    }

    void setOnGpu(AllocationId id, bool onGpu) {
        members_[id].onGpu = onGpu;
        Group* group = members_[id].group;
        if (group != nullptr && onGpu) {
            group->offGpu.erase(id);
        } else if (group != nullptr) {
            group->offGpu.insert(id);
        }
    }

    /// Counts a launch. If it is opaque, returns what it reaches that is not on the GPU yet.
    std::vector<AllocationId> launch(StreamId stream, bool opaque) {
        std::vector<AllocationId> reached;
        for (const StreamId key : std::set<StreamId>{kNone, stream}) {
            Group& group = groups_[key];
            ++group.launches;
            if (opaque) {
                ++group.opaqueLaunches;
                reached.insert(reached.end(), group.offGpu.begin(), group.offGpu.end());
            }
        }
        return reached;
    }

    bool isOnGpu(AllocationId id) const { return members_[id].onGpu; }
    bool isGlobal(AllocationId id) const { return members_[id].group == global_; }
    bool reaches(StreamId stream, AllocationId id) {
        return isGlobal(id) || members_[id].group == &groups_[stream];
    }
    std::int64_t globalBytes() const { return global_->bytes; }
    std::int64_t bytesFor(StreamId stream) {
        return globalBytes() + (stream == kNone ? 0 : groups_[stream].bytes);
    }

private:
    struct Group {
        std::int64_t bytes = 0;
        std::int64_t launches = 0;
        std::int64_t opaqueLaunches = 0;
        std::set<AllocationId> offGpu;
    };
    struct Member {
        /// Null while it is attached to the host.
        Group* group = nullptr;
        std::int64_t launchesBefore = 0;
        std::int64_t opaqueLaunchesBefore = 0;
        bool onGpu = false;
    };

    std::vector<Allocation>& allocations_;
    std::vector<Member> members_;
    std::map<StreamId, Group> groups_;
    const Group* global_ = &groups_[kNone];
};

}  // namespace slicescope
