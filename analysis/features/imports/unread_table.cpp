#include <sstream>

#include "analysis/table/feature.h"

namespace slicescope {
namespace {

void fillUnread(const Scope& scope, Table& table) {
    table.whyEmpty = "The trace is no import, or all that its file holds is read.";
    table.summaryRows = 20;
    std::map<std::string, std::int64_t> counts;
    std::istringstream lines(scope.trace.catalog().fact(facts::kUnread));
    std::uint32_t count = 0;
    for (std::string name; lines >> count && std::getline(lines >> std::ws, name);) {
        counts[printable(name)] += count;
    }
    for (const auto& [name, sum] : counts) {
        table.rows.push_back({{name, sum}});
    }
}

const TableSpec kUnreadTable{
    .name = "unread",
    .title = "In the file, but not read",
    .meaning = "What another tool's file holds and Slicescope does not read. It covers the whole file.",
    .columns = {{{"name", "Name"}, "The file's table, or category of events", JsonValues::NeverNull},
                {{"count", "Records", Unit::Count}, "How many records it has", JsonValues::NeverNull}},
    .fill = fillUnread,
    .htmlBytes = 5'000};

}  // namespace

template <>
Feature featureOf<FeatureId::Imports>() {
    return {
        .tables = {&kUnreadTable},
        .sections = {{95, "unread", "Not read", {&kUnreadTable}}},
        .tabs = {{.rank = 110, .title = "&Not read", .panes = {{&kUnreadTable}}, .hidesWhenEmpty = true}}};
}

}  // namespace slicescope
