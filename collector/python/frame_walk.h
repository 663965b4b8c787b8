#pragma once

#include "collector/python/interpreter.h"

namespace slicescope::python {

/// Where a thread stands in one call.
struct Position {
    Address frame = 0;
    Address code = 0;
    /// From the start of the bytecode, in bytes. Negative before the first instruction.
    std::int64_t offset = 0;

    bool operator==(const Position&) const = default;
};

/// Python's own limit is 1000 calls, and a torn list may have no end.
inline constexpr int kMostFrames = 1024;

/// Visits a thread's frames, the innermost first. `Memory` has `bool read(Address, Value&)`. Returns whether
/// it reached the outermost.
template <class Memory, class Visit>
bool walkFrames(const Layout& layout, Address threadState, Memory& memory, Visit visit) {
    Address frame = 0;
    if (!memory.read(threadState + layout.frame, frame)) {
        return false;
    }
    if ((layout.minor == 11 || layout.minor == 12) && frame != 0 &&
        !memory.read(frame + (layout.minor == 11 ? 8 : 0), frame)) {
        return false;
    }
    for (int depth = 0; frame != 0; ++depth) {
        // From this value on, the frame only marks where C entered the interpreter.
        constexpr std::uint8_t kOwnedByC = 3;
        // 3.14 keeps a tag in a reference's low bits.
        constexpr Address kTag = 3;
        std::uint8_t owner = 0;
        Address code = 0;
        Address instruction = 0;
        if (depth == kMostFrames || (layout.owner != 0 && !memory.read(frame + layout.owner, owner)) ||
            !memory.read(frame + layout.code, code) ||
            !memory.read(frame + layout.instruction, instruction)) {
            return false;
        }
        if (code &= ~kTag; owner < kOwnedByC) {
            const std::int64_t index = static_cast<std::int32_t>(instruction);
            visit(Position{frame, code,
                           layout.minor > 10 ? static_cast<std::int64_t>(instruction - code - layout.bytecode)
                           : layout.minor == 10 ? 2 * index
                                                : index});
        }
        if (!memory.read(frame + layout.previous, frame)) {
            return false;
        }
    }
    return true;
}

}  // namespace slicescope::python
