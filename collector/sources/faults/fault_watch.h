#pragma once

#include <map>
#include <optional>
#include <variant>

#include "collector/events/event_sink.h"
#include "collector/events/live_allocations.h"
#include "collector/sources/faults/fault_sampler.h"

namespace slicescope {

/// Adds the CPU's page faults to the trace of one process whose agent uses the fallback: those within its
/// allocations where they can be sampled, and otherwise a count for each thread.
class FaultWatch final : public IdHolder {
public:
    /// Takes the pid as we know it, and as the process does.
    FaultWatch(EventSink& sink, ProcessId process, pid_t pid, pid_t ownPid)
        : IdHolder(sink), sink_(sink), process_(process), pid_(pid), sharesOurIds_(pid == ownPid) {}

    /// Before the agent's messages are read. It reports an allocation before the program can touch it, so
    /// those messages then cover all these faults.
    void collect();
    /// After them, with the allocations and releases among them.
    void follow(const std::vector<MemoryEvent>& changes);
    /// Once no message is waiting. Returns how many samples were lost.
    std::uint64_t deliver();
    /// Why faults are only counted. Given once, when there is first an allocation for it to matter to.
    std::optional<std::string> takeDenial();
    void renumber(CatalogCopier& /*copier*/) override { threads_.clear(); }

private:
    using Allocations = LiveAllocations<std::monostate>;
    struct Released {
        Allocations::Entry allocation;
        Nanos at = 0;
    };

    void start();
    bool isAttached() const { return sink_.catalog().fact(process_, facts::kAttached) == true; }
    bool hasAllocations() const { return !live_.all().empty() || !released_.empty(); }
    bool isTracked(const PageFault& fault);
    void count();
    ThreadId threadOf(pid_t thread);

    EventSink& sink_;
    ProcessId process_;
    pid_t pid_;
    bool sharesOurIds_;
    /// The agent leaves `native` for the fallback if CUPTI refuses late.
    std::optional<MemoryMode> mode_;
    std::optional<FaultSampler> sampler_;
    std::vector<PageFault> collected_;
    std::uint64_t lost_ = 0;
    Nanos collectedAt_ = 0;
    bool isDelivered_ = true;

    Allocations live_;
    /// Kept until their last faults have been collected.
    std::vector<Released> released_;
    std::map<pid_t, ThreadId> threads_;

    bool counts_ = false;
    std::optional<std::string> denial_;
    std::map<pid_t, std::int64_t> lastCounts_;
    Nanos countedAt_ = 0;
};

}  // namespace slicescope
