#pragma once

#include <set>

#include "tests/support/scene.h"

namespace slicescope::test {

/// Plays one thread's CUDA calls on a plain GPU with a copy engine each way, and writes the trace.
/// Stream 0 is the default stream, and the others are blocking.
class StreamProgram {
public:
    struct Setup {
        /// Copies of one direction run in the order of their issue.
        bool hasOneQueue = false;
        bool recordsChannels = false;
        bool recordsCalls = true;
        Scheduling scheduling = Scheduling::Spin;
        Nanos wakeUp = 4 * kUs;
    };

    StreamProgram(Scene& scene, const Setup& setup) : scene_(scene), sink_(scene.sink()), setup_(setup) {
        sink_.catalog().editContext(scene.context(1)).scheduling = setup.scheduling;
    }

    Nanos now() const { return now_; }
    void work(Nanos time) { now_ += time; }
    void nameSince(Nanos start, std::string_view name) { scene_.range(1, start, now_, name); }

    /// With 96 blocks, it fills the GPU.
    void launch(int stream, Nanos length, int blocks = 1, std::string_view name = "step") {
        const std::uint32_t correlation = call("cudaLaunchKernel", now_ + kCall);
        const Nanos start = std::max(readyIn(stream), smsFreeAt_) + kLatency;
        smsFreeAt_ = blocks >= 96 ? start + length : smsFreeAt_;
        const LaunchId shape =
            sink_.catalog().intern(Launch{sink_.catalog().intern(name), 0, {blocks, 1, 1}, {256, 1, 1}, 32});
        sink_.add(Kernel{start, freeAt_[stream] = start + length, idOf(stream), shape, correlation});
    }

    /// It takes that long from pinned memory, and twice as long from pageable.
    void copy(int stream, TransferKind kind, Nanos length, MemoryKind host = MemoryKind::Pinned) {
        const std::int64_t bytes = length * kPinnedBytesPerNs;
        length *= host == MemoryKind::Pageable ? 2 : 1;
        std::set<std::pair<Nanos, Nanos>>& engine = engines_[kind];
        Nanos start = std::max(readyIn(stream), now_ + kCall) + kLatency;
        for (const auto& [from, to] : engine) {
            start = setup_.hasOneQueue || from < start + length ? std::max(start, to + kLatency) : start;
        }
        engine.emplace(start, freeAt_[stream] = start + length);
        const std::uint32_t correlation =
            call("cudaMemcpyAsync", host == MemoryKind::Pageable ? start + length + kCall : now_ + kCall);
        const bool isUpload = kind == TransferKind::HostToDevice;
        const auto channel =
            static_cast<std::uint32_t>((setup_.hasOneQueue ? 0 : 2 * stream) + (isUpload ? 1 : 0));
        sink_.add(Transfer{start, start + length, bytes, 0, idOf(stream), correlation,
                           setup_.recordsChannels ? channel : kNone, kind,
                           isUpload ? host : MemoryKind::Device, isUpload ? MemoryKind::Device : host});
    }

    void join(int stream, int other) {
        sink_.add(EventRecord{idOf(other), call("cudaEventRecord", now_ + kCall), 1});
        const Nanos start = now_;
        const std::uint32_t correlation = call("cudaStreamWaitEvent", now_ + kCall);
        sink_.add(Sync{start, now_, scene_.context(1), idOf(stream), correlation, 1});
        freeAt_[stream] = std::max(freeAt_[stream], freeAt_[other]);
    }

    void synchronize() { call("cudaDeviceSynchronize", std::max(now_, allDoneAt()) + setup_.wakeUp); }
    void free() { call("cudaFree", std::max(now_, allDoneAt()) + 50 * kUs); }

    /// Returns its correlation id.
    std::uint32_t call(std::string_view function, Nanos end) {
        if (setup_.recordsCalls) {
            sink_.add(Call{now_, end, sink_.catalog().threadOf(scene_.process(1), 1),
                           sink_.catalog().internFunction(function), ++correlation_});
        }
        now_ = end;
        return correlation_;
    }

private:
    static constexpr Nanos kCall = 5 * kUs;
    static constexpr Nanos kLatency = kUs;
    static constexpr std::int64_t kPinnedBytesPerNs = 24;

    StreamId idOf(int stream) {
        const StreamId id = sink_.catalog().streamOf(scene_.context(1), stream);
        sink_.catalog().editStream(id).kind = stream == 0 ? StreamKind::Null : StreamKind::Blocking;
        return id;
    }

    Nanos allDoneAt() const {
        Nanos end = 0;
        for (const auto& [stream, time] : freeAt_) {
            end = std::max(end, time);
        }
        return end;
    }

    Nanos readyIn(int stream) {
        return std::max({now_, freeAt_[stream], stream == 0 ? allDoneAt() : freeAt_[0]});
    }

    Scene& scene_;
    EventSink& sink_;
    Setup setup_;
    Nanos now_ = kMs;
    Nanos smsFreeAt_ = 0;
    std::uint32_t correlation_ = 0;
    std::map<int, Nanos> freeAt_;
    std::map<TransferKind, std::set<std::pair<Nanos, Nanos>>> engines_;
};

}  // namespace slicescope::test
