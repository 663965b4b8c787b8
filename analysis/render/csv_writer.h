#pragma once

#include "analysis/table/table.h"

namespace slicescope {

/// Every row and column, under the JSON keys and in their units. What is unknown is an empty field.
std::string csvOf(const Table& table);

/// One quoted field of valid UTF-8 that no spreadsheet takes for a formula.
std::string csvField(std::string_view text);

}  // namespace slicescope
