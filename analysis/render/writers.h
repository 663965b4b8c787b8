#pragma once

#include <string>

#include "analysis/table/report.h"
#include "analysis/table/table.h"

// A report, or one of its tables, in each format but HTML.
namespace slicescope {

// Text for a terminal of 80 columns.

/// The summary first, then what the trace lacks, the findings, its paragraphs, and the first rows of each
/// table.
std::string textOf(const Report& report);
/// Only the summary, what the trace lacks, a line for each finding, and how to get the rest for that file.
std::string briefTextOf(const Report& report, const std::string& file);
/// One of its tables with all its rows, and then what the trace lacks.
std::string textOf(const Report& report, const Table& table);

/// Takes a ComparisonReport's `report`.
std::string textOfComparison(const Report& comparison);

/// All rows of one table. Times count from `origin`.
std::string textOf(const Table& table, Nanos origin);

/// Breaks a paragraph into lines. The first starts with `lead`, and the others are indented as far.
std::string wrapped(std::string_view paragraph, std::string_view lead = "");

/// The keys are a contract; docs/reference/report.schema.json describes them.
std::string jsonOf(const Report& report);

/// The same without `trace`, for results that are not about one.
std::string jsonOf(std::span<const std::string> summary, std::span<const Table> tables);

/// One table alone, as a list of objects.
std::string jsonOf(const Table& table);
/// The same on one line.
std::string jsonLineOf(const Table& table);

/// A JSON string of valid UTF-8, with its quotes.
std::string jsonString(std::string_view text);

/// Every row and column, under the JSON keys and in their units. What is unknown is an empty field.
std::string csvOf(const Table& table);

/// One quoted field of valid UTF-8 that no spreadsheet takes for a formula.
std::string csvField(std::string_view text);

// The reference of a report, made from the features' descriptions of their tables and findings.

/// docs/reference/report.schema.json
std::string reportSchema();

/// docs/reference/tables.md
std::string tablesPage();

}  // namespace slicescope
