#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slicescope {

/// `frame 12` and `ProfilerStep#3` lose their numbers, with what sets them off.
std::string_view withoutCounter(std::string_view name);

/// Takes distinct names, and their uses in order of time as indexes. For each name that counts frames,
/// returns what it is without the count, and otherwise an empty text. A number that tells the parts of a
/// model apart, as in `layer3`, comes round again and stays.
std::vector<std::string> foldCountedNames(std::span<const std::string_view> names,
                                          std::span<const std::uint32_t> uses);

}  // namespace slicescope
