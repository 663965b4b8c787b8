#pragma once

#include <future>

#include "collector/sources/stacks/stack_namer.h"
#include "collector/sources/threads/call_stacks.h"
#include "collector/sources/threads/thread_sampler.h"

namespace slicescope {

/// Adds the states and stacks of threads to a recording. Stacks are named on another thread, so that no
/// agent's ring fills meanwhile.
class ThreadWatch final : public IdHolder {
public:
    /// What an agent's link holds of its process.
    struct Watched {
        std::shared_ptr<Subject> subject;
        std::shared_ptr<CallStacks> calls;
    };

    explicit ThreadWatch(EventSink& sink) : IdHolder(sink), sink_(sink) {}

    /// Takes our pid for it.
    Watched watch(ProcessId process, pid_t pid);
    /// Moves what is ready to the sink, without waiting.
    void collect();
    /// Moves the rest.
    void finish();
    void renumber(CatalogCopier& copier) override;

private:
    using Frames = std::vector<NamedFrame>;
    struct Followed {
        Followed(ProcessId id, Watched shared, CodeFiles& files)
            : process(id), watched(std::move(shared)), namer(files) {}

        ProcessId process;
        Watched watched;
        /// Of the naming thread, while that runs.
        StackNamer namer;
        ProcessView view;
        std::map<pid_t, std::string> givenNames;
        bool isDone = false;
    };
    /// One process's share of a round of naming.
    struct Batch {
        Followed* followed;
        std::vector<Harvest> harvests;
        std::vector<RawStack> places;
        std::vector<Frames> placeFrames;
        std::map<const RawStack*, Frames> sampleFrames;
    };

    void adoptWorkers();
    std::vector<Batch> gather();
    static std::vector<Batch> name(std::vector<Batch> batches);
    void store(const std::vector<Batch>& batches);
    void storeThread(const Batch& batch, pid_t tid, const SeenThread& seen);
    void storeFacts(const Followed& followed, bool withCounts);
    StackId intern(const Frames& frames);

    EventSink& sink_;
    const PerfAccess perf_ = PerfAccess::find();
    CodeFiles files_;
    std::list<Followed> followed_;
    Nanos nextCounts_ = 0;
    Nanos nextBatch_ = 0;
    std::optional<ThreadSampler> sampler_;
    /// Last, so that its thread ends before what it uses.
    std::future<std::vector<Batch>> naming_;
};

}  // namespace slicescope
