#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <vector>

#include "collector/sources/stacks/named_frame.h"

namespace slicescope {

/// The DWARF in a file that was built with -g.
class SourceLines {
public:
    /// The file must outlive it.
    explicit SourceLines(Elf* file);

    /// The function at that address and those inlined into it there, the outermost first, each with its line.
    /// The first has no name. Empty if the address is not described.
    std::vector<NamedFrame> at(std::uint64_t address);

private:
    struct Covered {
        std::uint64_t start;
        Dwarf_Die entry;
    };
    /// By the end of each range of addresses.
    using Ranges = std::map<std::uint64_t, Covered>;

    static void cover(Ranges& ranges, Dwarf_Die entry);
    static Dwarf_Die* find(Ranges& ranges, std::uint64_t address);
    Dwarf_Die* functionAt(Dwarf_Die& unit, std::uint64_t address);

    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
    /// Clang writes no index of them.
    Ranges units_;
    /// By the unit's offset.
    std::map<Dwarf_Off, Ranges> functions_;
};

}  // namespace slicescope
