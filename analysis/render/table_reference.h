#pragma once

#include <string>

// The reference of a report, made from the features' descriptions of their tables and findings.
namespace slicescope {

/// docs/reference/report.schema.json
std::string reportSchema();

/// docs/reference/tables.md
std::string tablesPage();

}  // namespace slicescope
