#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/events/event_sink.h"
#include "collector/sources/threads/call_stacks.h"
#include "collector/wire/ring.h"

namespace slicescope {

struct AgentFailure {
    wire::Failure::Kind kind{};
    std::string message;
};

/// Feeds one process's messages to a sink. It believes no size, id or enumerator without checking.
class Decoder final : public IdHolder {
public:
    Decoder(EventSink& sink, ProcessId process)
        : IdHolder(sink), sink_(sink), catalog_(sink.catalog()), process_(process) {}

    /// Without it, calls have no stacks.
    void sendCallsThrough(std::shared_ptr<CallStacks> stacks) { stacks_ = std::move(stacks); }

    /// Returns false for a message that no agent would send.
    bool decode(const wire::Message& message);

    void renumber(CatalogCopier& copier) override;

    std::vector<AgentFailure> takeFailures() { return std::exchange(failures_, {}); }
    std::vector<std::string> takeNotices() { return std::exchange(notices_, {}); }
    /// The allocations and releases that have gone to the sink.
    std::vector<MemoryEvent> takeAllocationChanges() { return std::exchange(allocationChanges_, {}); }
    /// NVTX ranges of which only one end has arrived.
    std::size_t openRanges() const { return halfRanges_.size() + abandonedRanges_; }
    /// Launches of graphs whose kernels were not seen one by one.
    std::int64_t takeWholeGraphs() { return std::exchange(wholeGraphs_, 0); }
    /// NVTX alone does not count.
    bool sawCuda() const { return sawCuda_; }

private:
    struct HalfRange {
        Range range;
        bool isStart = false;
    };

    struct KernelName {
        StringId name = 0;
        StringId symbol = 0;
        /// How many kernels had come when it was last used.
        std::uint64_t usedAt = 0;
    };

    template <class Body>
    bool decodeAs(std::string_view bytes);

    bool add(const wire::CommandLine& body, std::string_view text);
    bool add(const wire::Fact& body, std::string_view text);
    bool add(const wire::Failure& body, std::string_view text);
    bool add(const wire::Notice& body, std::string_view text);
    bool add(const wire::KernelName& body, std::string_view text);
    bool add(const wire::FunctionName& body, std::string_view text);
    bool add(const wire::ThreadName& body, std::string_view text);
    bool add(const wire::Device& body, std::string_view text);
    bool add(const wire::PythonFunction& body, std::string_view text);
    bool add(const wire::Place& body, std::string_view text);
    bool add(const wire::Marker& body, std::string_view text);
    bool add(const wire::Overhead& body, std::string_view text);
    bool add(const wire::Memory& body, std::string_view text);
    bool add(const wire::DeviceMemory& body, std::string_view text);
    bool add(const wire::Context& body);
    bool add(const wire::ContextFlags& body);
    bool add(const wire::Stream& body);
    bool add(const wire::Kernel& body);
    bool add(const wire::Transfer& body);
    bool add(const wire::Call& body);
    bool add(const wire::Sync& body);
    bool add(const wire::EventRecord& body);
    bool add(const wire::Switch& body);
    bool add(const wire::GraphNode& body);

    void abandonOldRanges();
    void forgetUnusedKernels();
    StringId siteOf(std::string_view mangled);
    ContextId contextOf(std::uint32_t number) { return catalog_.contextOf(process_, number); }
    StreamId streamOf(std::uint32_t context, std::uint32_t number) {
        return catalog_.streamOf(contextOf(context), number);
    }
    ThreadId threadOf(std::uint32_t tid) { return catalog_.threadOf(process_, tid); }

    EventSink& sink_;
    Catalog& catalog_;
    ProcessId process_;
    std::unordered_map<std::uint32_t, KernelName> kernelNames_;
    /// No name with a higher id has been forgotten.
    std::optional<std::uint32_t> forgottenUpTo_;
    std::uint64_t kernels_ = 0;
    std::unordered_map<std::uint32_t, FunctionId> functions_;
    std::shared_ptr<CallStacks> stacks_;
    std::vector<std::shared_ptr<const python::Function>> pythonFunctions_;
    /// By the mangled name.
    std::map<std::string, StringId, std::less<>> sites_;
    std::map<std::uint32_t, GpuId> gpus_;
    std::set<std::uint32_t> threadsNamedByNvtx_;
    std::unordered_map<std::uint32_t, HalfRange> halfRanges_;
    std::size_t abandonedRanges_ = 0;
    std::vector<AgentFailure> failures_;
    std::vector<std::string> notices_;
    std::vector<MemoryEvent> allocationChanges_;
    std::int64_t wholeGraphs_ = 0;
    bool sawCuda_ = false;
};

}  // namespace slicescope
