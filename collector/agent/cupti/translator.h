#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/agent/cupti/buffer_queue.h"
#include "collector/agent/cupti/call_table.h"
#include "collector/agent/cupti/clock_converters.h"
#include "collector/agent/cupti/noted_places.h"
#include "collector/agent/cupti/paused_calls.h"
#include "collector/agent/cupti/switch_translator.h"
#include "collector/agent/describer.h"

namespace slicescope::agent {

/// Turns CUPTI's records into messages, on the agent's thread. A record is read through its oldest
/// layout, which every later one begins with; the fields after that depend on CUPTI's version.
class Translator {
public:
    /// `calls` is null if none are wanted.
    Translator(const Cupti& cupti, const CallTable* calls, const PausedCalls& paused, Describer& describer,
               Outbox& outbox, bool timesAreMonotonic, const NotedPlaces* places);

    void translate(const std::vector<Buffer>& buffers);

private:
    void translate(const CUpti_Activity& record);
    void translateKernel(const CUpti_ActivityKernel4& record);
    template <class WithGraphNode, class WithChannel, class Oldest>
    void translateCopy(const Oldest& record);
    void translateMemset(const CUpti_ActivityMemset& record);
    void translateCall(const CUpti_ActivityAPI& record, CUpti_CallbackDomain domain);
    void translateMemoryCounter(const CUpti_ActivityUnifiedMemoryCounter2& record);
    void translateOverhead(const CUpti_ActivityOverhead& record);

    template <class WithGraphNode, class WithChannel, class Oldest>
    wire::GpuWork workOf(const Oldest& record);
    Nanos timeOf(std::uint64_t timestamp) const;
    /// These describe the thing at its first mention. A name is kNone if the ring had no room for it.
    std::uint32_t mentionKernel(const char* name);
    std::uint32_t mentionThread(std::uint32_t tid);

    const Cupti& cupti_;
    const CallTable* calls_;
    const PausedCalls& paused_;
    Describer& describer_;
    Outbox& outbox_;
    /// Null unless stacks are taken.
    const NotedPlaces* places_;
    SwitchTranslator switches_{describer_, outbox_};
    std::optional<WallClockConverter> converter_;

    using KernelIds = std::unordered_map<std::string, std::uint32_t>;
    KernelIds kernelIds_;
    std::size_t nameBytes_ = 0;
    /// Spares hashing long names. An address can be reused once a module is unloaded.
    std::unordered_map<const char*, const KernelIds::value_type*> kernelsByAddress_;
    std::vector<bool> sentFunctions_;
    std::unordered_set<std::uint32_t> knownThreads_;
    std::unordered_set<std::uint32_t> knownContexts_;
};

}  // namespace slicescope::agent
