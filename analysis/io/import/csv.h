#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slicescope {

/// The fields of one line, without their quotes and padding.
std::vector<std::string> splitCsv(std::string_view line, char separator);

}  // namespace slicescope
