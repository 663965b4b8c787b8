#pragma once

#include <cstdint>
#include <vector>

namespace slicescope {

// As DWARF numbers them.
#if defined(__x86_64__)
inline constexpr std::size_t kRegisterCount = 16;
inline constexpr std::size_t kFramePointer = 6;
inline constexpr std::size_t kStackPointer = 7;
#else
inline constexpr std::size_t kRegisterCount = 32;
inline constexpr std::size_t kFramePointer = 29;
inline constexpr std::size_t kStackPointer = 31;
#endif

/// What it takes to unwind a thread later.
struct StackCopy {
    /// Deep enough for the libraries beneath a line of Python, and for most C++ programs whole.
    static constexpr std::size_t kBytes = std::size_t{48} << 10;

    std::uint64_t pc = 0;
    std::uint64_t sp = 0;
    /// In DWARF's order. Empty for a sleeping thread, of which Linux tells only the two above.
    std::vector<std::uint64_t> registers;
    /// From `sp` on.
    std::vector<char> memory;
};

}  // namespace slicescope
