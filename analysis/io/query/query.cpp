#include "analysis/io/query/query.h"

#include <fmt/format.h>

#include "analysis/features/registry.h"
#include "analysis/io/query/event_views.h"
#include "analysis/io/query/row_table.h"
#include "analysis/io/query/row_writers.h"
#include "analysis/model/trace_builder.h"
#include "analysis/render/writers.h"
#include "collector/base/progress.h"
#include "collector/store/catalog_writer.h"
#include "collector/store/schema.h"

namespace slicescope {
namespace {

std::string declarationOf(const ColumnSpec& spec) {
    std::string name = spec.column.key;
    std::ranges::replace(name, '.', '_');
    if (spec.values == JsonValues::YesOrNo) {
        return sqlite::quotedName(name) + " INTEGER";
    }
    switch (spec.values == JsonValues::List ? Unit::Text : spec.column.unit) {
        case Unit::Text: return sqlite::quotedName(name) + " TEXT";
        case Unit::Fraction:
        case Unit::Decimal:
        case Unit::Joules:
        case Unit::Watts: return sqlite::quotedName(name) + " REAL";
        default: return sqlite::quotedName(name) + " INTEGER";
    }
}

void bindCell(sqlite::Statement& insert, int index, const Cell& cell, std::string& kept) {
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        insert.bind(index, *number);
    } else if (const auto* truth = std::get_if<bool>(&cell)) {
        insert.bind(index, std::int64_t{*truth ? 1 : 0});
    } else if (const auto* real = std::get_if<double>(&cell)) {
        insert.bindReal(index, *real);
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
        insert.bind(index, std::string_view(*text));
    } else if (const auto* list = std::get_if<std::shared_ptr<const Table>>(&cell)) {
        kept = jsonLineOf(**list);
        insert.bind(index, std::string_view(kept).substr(0, kept.size() - 1));
    } else {
        insert.bind(index, std::nullopt);
    }
}

/// Only those that the SQL names are worked out.
void addReportTables(const sqlite::Database& database, const Analysis& analysis, const std::string& sql) {
    const Scope scope(analysis, kAllTime);
    for (const TableSpec* spec : allTables()) {
        const std::string name = "report_" + spec->name;
        std::string columns;
        std::string places;
        for (const ColumnSpec& column : spec->columns) {
            columns += (columns.empty() ? "" : ",") + declarationOf(column);
            places += places.empty() ? "?" : ",?";
        }
        database.execute(fmt::format("CREATE TABLE {} ({})", name, columns));
        if (!sqlite::mentions(sql, name)) {
            continue;
        }
        reportProgress("Summing up");
        sqlite::Statement insert(database, fmt::format("INSERT INTO {} VALUES ({})", name, places));
        std::vector<std::string> lists(spec->columns.size());
        for (const Row& row : buildTable(scope, *spec).rows) {
            for (std::size_t index = 0; index < row.cells.size(); ++index) {
                bindCell(insert, static_cast<int>(index), row.cells[index], lists[index]);
            }
            insert.run();
        }
    }
}

/// `sql` tells which of the report's tables to fill.
struct TraceDatabase : sqlite::Database {
    TraceDatabase(const Analysis& analysis, const std::string& sql)
        : Database("the query", ":memory:", nullptr) {
        execute("BEGIN;" + schema::definition() + "INSERT INTO trace VALUES (0, 0)");
        CatalogWriter().write(*this, analysis.trace.catalog());
        addReportTables(*this, analysis, sql);
        addEventViews(*this, analysis.trace);
        execute("COMMIT");
    }
};

}  // namespace

void checkQuery(const std::string& sql) {
    const Analysis nothing{TraceBuilder().finish()};
    const TraceDatabase database(nothing, "");
    const sqlite::UserQuery prepared(database, sql);
}

void answerQuery(const Analysis& analysis, const std::string& sql, RowFormat format,
                 const WriteBytes& write) {
    const TraceDatabase database(analysis, sql);
    sqlite::UserQuery query(database, sql);
    reportProgress("Querying");
    writeRows(query, format, write);
}

Table tableOfQuery(const Analysis& analysis, const std::string& sql, std::size_t mostRows) {
    const TraceDatabase database(analysis, sql);
    sqlite::UserQuery query(database, sql);
    reportProgress("Querying");
    return tabulateRows(query, analysis.trace, mostRows);
}

std::set<std::string> namesForQueries() {
    const Analysis nothing{TraceBuilder().finish()};
    const TraceDatabase database(nothing, "");
    sqlite::Statement row(
        database,
        "SELECT t.name, c.name FROM (SELECT name, type FROM sqlite_master UNION SELECT name, type FROM "
        "sqlite_temp_master) t, "
        "pragma_table_info(t.name) c WHERE t.type IN ('table', 'view') AND t.name NOT GLOB '*_events'");
    std::set<std::string> names;
    while (row.step()) {
        names.emplace(row.text(0));
        names.emplace(row.text(1));
    }
    return names;
}

}  // namespace slicescope
