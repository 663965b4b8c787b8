#pragma once

#include "analysis/table/report.h"

namespace slicescope {

/// The keys are a contract; docs/reference/report.schema.json describes them.
std::string jsonOf(const Report& report);

/// The same without `trace`, for results that are not about one.
std::string jsonOf(std::span<const std::string> answer, std::span<const Table> tables);

/// One table alone, as a list of objects.
std::string jsonOf(const Table& table);
/// The same on one line.
std::string jsonLineOf(const Table& table);

/// A JSON string of valid UTF-8, with its quotes.
std::string jsonString(std::string_view text);

}  // namespace slicescope
