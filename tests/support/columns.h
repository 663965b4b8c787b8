#pragma once

#include "analysis/features/registry.h"

namespace slicescope::test {

/// One column of a report's table. A cell of another type gives the type's default.
template <class Value = std::string>
std::vector<Value> columnOf(const Report& report, std::string_view table, std::string_view key) {
    std::vector<Value> values;
    for (const Row& row : report.table(table)->rows) {
        const auto* value = std::get_if<Value>(&report.table(table)->cell(row, key));
        values.push_back(value != nullptr ? *value : Value());
    }
    return values;
}

}  // namespace slicescope::test
