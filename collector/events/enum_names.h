#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace slicescope {

/// The word for each value of an enumeration, by value, as files, SQL views and reports have it. A value that
/// is not in use has none.
template <class Enum>
inline constexpr std::array<const char*, 0> kNames{};

template <class Enum>
concept NamedEnum = !kNames<Enum>.empty();

template <NamedEnum Enum>
constexpr std::string_view nameOf(Enum value) {
    return kNames<Enum>.at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> enumNamed(std::string_view name) {
    const auto found = std::ranges::find(kNames<Enum>, name);
    return found == kNames<Enum>.end() || name.empty()
               ? std::nullopt
               : std::optional(static_cast<Enum>(found - kNames<Enum>.begin()));
}

/// Files and agents may be newer than this program. A value past `last` is the enumeration's first, which
/// stands for unknown.
template <class Enum, class Number>
Enum knownUpTo(Enum last, Number value) {
    return static_cast<std::uint64_t>(value) <= static_cast<std::uint64_t>(last) ? static_cast<Enum>(value)
                                                                                 : Enum();
}

/// The same for a value that has no name.
template <NamedEnum Enum, class Number>
Enum known(Number value) {
    const auto index = static_cast<std::uint64_t>(value);
    return index < kNames<Enum>.size() && *kNames<Enum>[index] != 0 ? static_cast<Enum>(value) : Enum();
}

}  // namespace slicescope
