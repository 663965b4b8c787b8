#pragma once

#include <cstdint>

namespace slicescope {

/// Files and agents may be newer than this program. A value past `last` is the enumeration's Unknown.
template <class Enum, class Number>
Enum knownUpTo(Enum last, Number value) {
    return static_cast<std::uint64_t>(value) <= static_cast<std::uint64_t>(last) ? static_cast<Enum>(value)
                                                                                 : Enum::Unknown;
}

}  // namespace slicescope
