#pragma once

#include <algorithm>
#include <string_view>

#include "collector/events/events.h"

// The words that tools built on CUPTI print for its enumerators.
namespace slicescope {

/// The enumerators are in the order of the names, after Unknown.
template <class Enum>
Enum enumeratorNamed(std::string_view text, std::initializer_list<std::string_view> names) {
    const auto* const found = std::ranges::find(names, text);
    return found == names.end() ? Enum::Unknown : static_cast<Enum>(found - names.begin() + 1);
}

inline MemoryKind memoryNamed(std::string_view text) {
    return enumeratorNamed<MemoryKind>(
        text, {"Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"});
}

inline TransferKind directionNamed(std::string_view text) {
    return enumeratorNamed<TransferKind>(
        text, {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"});
}

}  // namespace slicescope
