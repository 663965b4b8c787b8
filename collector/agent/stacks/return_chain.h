#pragma once

#include <cstdint>
#include <vector>

namespace slicescope::agent {

/// The calling thread's native stack, with the words of it that hold the return addresses. To tell whether
/// the thread is there again takes a look at those words, which is a hundred times quicker than unwinding.
class ReturnChain {
public:
    /// From the frame that holds `inner` outwards, and no further than a function that starts at `last`.
    static ReturnChain take(std::uintptr_t inner, std::uintptr_t last);

    /// The innermost first. Each lies within its call instruction.
    const std::vector<std::uint64_t>& addresses() const { return addresses_; }
    /// The stack must be as deep as when the chain was taken.
    bool isCurrent() const;

private:
    struct Slot {
        const std::uintptr_t* word;
        std::uintptr_t address;
    };

    void findSlots(std::uintptr_t from, std::uintptr_t to, std::uintptr_t address);

    std::vector<std::uint64_t> addresses_;
    /// The innermost first, so that each match vouches for the next word's being on the stack.
    std::vector<Slot> slots_;
};

}  // namespace slicescope::agent
