#include "collector/agent/stacks/return_chain.h"

#include <unwind.h>

#include <algorithm>

namespace slicescope::agent {
namespace {

/// Above these bits, Arm signs a return address.
constexpr std::uintptr_t kAddressBits = (std::uintptr_t{1} << 48U) - 1;
constexpr std::size_t kLongestChain = 128;

}  // namespace

ReturnChain ReturnChain::take(std::uintptr_t inner, std::uintptr_t last) {
    struct Walk {
        std::uintptr_t inner;
        std::uintptr_t last;
        std::uintptr_t callee = 0;
        ReturnChain chain;
    } state{inner, last};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            Walk& walk = *static_cast<Walk*>(data);
            // Here it is the frame's own stack pointer, at which its callee's frame ends.
            const std::uintptr_t bottom = _Unwind_GetCFA(context);
            const std::uintptr_t address = _Unwind_GetIP(context) & kAddressBits;
            if (bottom > walk.inner && address != 0) {
                walk.chain.addresses_.push_back(address - 1);
                walk.chain.findSlots(walk.callee, bottom, address);
            }
            walk.callee = bottom;
            const bool isLast = walk.last != 0 && _Unwind_GetRegionStart(context) == walk.last;
            return isLast || walk.chain.addresses_.size() == kLongestChain ? _URC_END_OF_STACK
                                                                           : _URC_NO_REASON;
        },
        &state);
    return std::move(state.chain);
}

void ReturnChain::findSlots([[maybe_unused]] std::uintptr_t from, std::uintptr_t to, std::uintptr_t address) {
    const auto* const end = reinterpret_cast<const std::uintptr_t*>(to);
#if defined(__x86_64__)
    const auto* word = end - 1;
#else
    // The callee saves it wherever it likes. Two frames that are far apart are on different stacks.
    constexpr std::uintptr_t kLargestFrame = 64 << 10;
    const auto* word = to - from <= kLargestFrame ? reinterpret_cast<const std::uintptr_t*>(from) : end;
#endif
    for (; word < end; ++word) {
        if ((*word & kAddressBits) == address) {
            slots_.push_back({word, address});
        }
    }
}

bool ReturnChain::isCurrent() const {
    return std::ranges::all_of(slots_,
                               [](const Slot& slot) { return (*slot.word & kAddressBits) == slot.address; });
}

}  // namespace slicescope::agent
