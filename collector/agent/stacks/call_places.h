#pragma once

#include <mutex>
#include <unordered_map>

#include "collector/agent/connection.h"
#include "collector/agent/stacks/own_python.h"
#include "collector/agent/stacks/return_chain.h"
#include "collector/agent/stacks/unwinding_budget.h"

namespace slicescope::agent {

/// Tells from where the program calls CUDA. The stack of each place is taken and sent once, and afterwards
/// only recognised.
class CallPlaces {
public:
    explicit CallPlaces(Connection& connection);

    /// Whether the calls of that function are worth it. Polls and events are many, and lead to no work.
    static bool isWanted(std::string_view function);

    /// The id of a wire::Place, or 0. The place is that of the callers of the frame that holds `inner`,
    /// the first of which must be the agent's.
    std::uint32_t here(const void* inner);
    /// For an interpreter that is loaded late. On one thread at a time.
    void lookForPython();

private:
    /// The depth of the stack, and the fingerprint of its Python frames.
    using Key = std::pair<std::uintptr_t, std::uint64_t>;
    struct KeyHash {
        std::size_t operator()(const Key& key) const noexcept { return key.first ^ key.second; }
    };
    struct Known {
        ReturnChain chain;
        std::uint32_t id;
        std::uint64_t codeIdentity;
        Nanos checkedAt;
    };

    /// Forgets one whose code has been replaced. 0 if none is left.
    static std::uint32_t recognise(std::vector<Known>& alike, const OwnPython* python);
    std::uint32_t send(const ReturnChain& chain, const std::vector<python::Frame>& frames);

    Outbox& outbox_;
    std::unique_ptr<OwnPython> ownedPython_;
    std::atomic<OwnPython*> python_ = nullptr;
    std::uint64_t seenLoads_ = 0;

    std::mutex mutex_;
    std::unordered_map<Key, std::vector<Known>, KeyHash> known_;
    std::unordered_map<std::shared_ptr<const python::Function>, std::uint32_t> functions_;
    std::uint32_t places_ = 0;
    UnwindingBudget budget_;
};

}  // namespace slicescope::agent
