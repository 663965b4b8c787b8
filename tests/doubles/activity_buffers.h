#pragma once

#include <cupti.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <vector>

namespace slicescope::stand_in {

/// Fills the client's buffers as CUPTI does: one with an unfinished record is withheld, unless the
/// flush is forced, and then that record has no times.
class ActivityBuffers {
public:
    CUpti_BuffersCallbackRequestFunc request = nullptr;
    CUpti_BuffersCallbackCompleteFunc complete = nullptr;

    /// Takes the first `bytes` of a record. `endsAt` is for a kernel that is still running.
    void append(const void* record, std::size_t bytes, std::uint64_t now, std::uint64_t endsAt = 0) {
        if (held_.empty() || held_.back().used + bytes > held_.back().size) {
            deliver(now, false);
            Held& fresh = held_.emplace_back();
            std::size_t maxRecords = 0;
            request(&fresh.data, &fresh.size, &maxRecords);
            if (fresh.data == nullptr) {
                std::abort();  // as releases before 12.9 may
            }
        }
        Held& buffer = held_.back();
        std::uint8_t* const place = buffer.data + buffer.used;
        std::memcpy(place, record, bytes);
        buffer.used += bytes;
        if (endsAt > now) {
            buffer.running.push_back({reinterpret_cast<CUpti_ActivityKernel4*>(place), endsAt});
        }
    }

    /// The record that was appended last is of a graph's node.
    void noteGraphNode(std::size_t bytes) {
        Held& buffer = held_.back();
        buffer.lastGraph.push_back(
            reinterpret_cast<CUpti_ActivityKernel4*>(buffer.data + buffer.used - bytes));
    }

    /// A launch that is not recorded writes its ends where the last recorded one did.
    void launchGraph(std::uint64_t now, bool isRecorded) {
        for (Held& buffer : held_) {
            if (isRecorded) {
                buffer.lastGraph.clear();
            }
            for (CUpti_ActivityKernel4* const node : buffer.lastGraph) {
                node->end = now;
            }
        }
    }

    void deliver(std::uint64_t now, bool forced) {
        held_.remove_if([&](Held& buffer) {
            std::erase_if(buffer.running, [now](const Running& kernel) { return kernel.endsAt <= now; });
            if (!forced && !buffer.running.empty()) {
                return false;
            }
            for (const Running& kernel : buffer.running) {
                kernel.record->start = 0;
                kernel.record->end = 0;
            }
            complete(nullptr, 0, buffer.data, buffer.size, buffer.used);
            return true;
        });
    }

private:
    struct Running {
        CUpti_ActivityKernel4* record;
        std::uint64_t endsAt;
    };
    struct Held {
        std::uint8_t* data = nullptr;
        std::size_t size = 0;
        std::size_t used = 0;
        std::vector<Running> running;
        std::vector<CUpti_ActivityKernel4*> lastGraph;
    };

    std::list<Held> held_;
};

}  // namespace slicescope::stand_in
