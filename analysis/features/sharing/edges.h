#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "analysis/model/trace.h"

namespace slicescope {

/// A kernel's start or end. It proves that the process held the GPU at that instant.
struct Edge {
    Nanos time = 0;
    GpuProcessId gpuProcess = 0;
    /// An index into the process's kernels; kNone for a loose edge, which is not judged by its duration.
    std::uint32_t kernel = 0;
    bool isStart = false;
};

/// The edges of several processes in order of time, ends before starts, without storing them all.
class EdgeStream {
public:
    EdgeStream(const Trace& trace, std::span<const GpuProcessId> gpuProcesses);

    std::optional<Edge> next() {
        if (!hasHead_) {
            return std::nullopt;
        }
        const Edge edge = head_;
        advance();
        return edge;
    }

private:
    /// Most kernels end before their process's next starts, and long runs of edges are one process's. Those
    /// never enter the queue: each leads to the next.
    struct Upcoming : Edge {
        bool leadsToNextStart = false;
    };
    struct Later {
        bool operator()(const Edge& a, const Edge& b) const {
            return std::tie(a.time, a.isStart, a.gpuProcess, a.kernel) >
                   std::tie(b.time, b.isStart, b.gpuProcess, b.kernel);
        }
    };

    void advance() {
        const auto kernels = trace_.gpuProcess(head_.gpuProcess).kernels();
        const std::uint32_t following = head_.kernel + 1;
        if (head_.isStart) {
            head_.time = kernels[head_.kernel].end;
            head_.isStart = false;
            head_.leadsToNextStart = following < kernels.size() && kernels[following].start >= head_.time;
            if (following < kernels.size() && !head_.leadsToNextStart) {
                queue({{kernels[following].start, head_.gpuProcess, following, true}});
            }
        } else if (head_.leadsToNextStart) {
            head_.time = kernels[following].start;
            head_.kernel = following;
            head_.isStart = true;
        } else {
            takeFromQueue();
            return;
        }
        if (!upcoming_.empty() && upcoming_.top().time <= head_.time) {
            queue(head_);
            takeFromQueue();
        }
    }
    void queue(const Upcoming& edge);
    void takeFromQueue();

    const Trace& trace_;
    Upcoming head_;
    bool hasHead_ = false;
    std::priority_queue<Upcoming, std::vector<Upcoming>, Later> upcoming_;
};

}  // namespace slicescope
