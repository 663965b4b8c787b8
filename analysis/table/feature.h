#pragma once

#include <set>

#include "analysis/table/chart.h"
#include "analysis/table/finding.h"
#include "analysis/table/flame_graph.h"
#include "analysis/table/report.h"
#include "analysis/table/scope.h"

// How a feature describes itself. `--table`, the JSON schema, the reference of tables, the HTML page's
// sections and the window's tabs all follow from these descriptions. Parts of one kind are ordered by their
// rank.
namespace slicescope {

/// What a column's JSON can hold, beyond what its unit says.
enum class JsonValues { MayBeNull, NeverNull, YesOrNo, List };

struct ColumnSpec {
    Column column;
    std::string_view meaning;
    JsonValues values = JsonValues::MayBeNull;
    /// If any are given, the text is one of these.
    std::vector<std::string_view> choices;
    /// The columns of a list.
    std::vector<ColumnSpec> items;
};

/// Lets a list of columns do without the names of the enumerations.
namespace columns {
using enum Unit;
using enum Shown;
using enum JsonValues;
}  // namespace columns

/// Puts `process` and `pid` in front, for the rows that Scope::processRow() makes.
inline std::vector<ColumnSpec> ofProcess(std::initializer_list<ColumnSpec> rest) {
    std::vector<ColumnSpec> all{
        {{"process", "", Unit::Id, Shown::JsonOnly},
         "An id from processes; null if the trace does not tell whose it is"},
        {{"pid", "PID", Unit::Id}, "The system's number for the process. Pids can repeat"}};
    all.insert(all.end(), rest);
    return all;
}

/// And `gpu`, for the rows that Scope::gpuProcessRow() makes.
inline std::vector<ColumnSpec> ofGpuProcess(std::initializer_list<ColumnSpec> rest) {
    std::vector<ColumnSpec> all = ofProcess({{{"gpu", "", Unit::Id, Shown::JsonOnly}, "An id from gpus"}});
    all.insert(all.end(), rest);
    return all;
}

inline std::vector<Column> columnsOf(const std::vector<ColumnSpec>& specs) {
    std::vector<Column> all(specs.size());
    std::ranges::transform(specs, all.begin(), [](const ColumnSpec& spec) {
        Column column = spec.column;
        column.meaning = spec.meaning;
        return column;
    });
    return all;
}

/// Each of the things that one row sums up.
struct Instances {
    Table list;
    Chart histogram;
};

struct TableSpec {
    /// Its JSON key, and its name for `--table`.
    std::string name;
    std::string title;
    std::string_view meaning;
    std::vector<ColumnSpec> columns;
    /// Adds the rows and notes. It may also change the title, and how far a column is shown.
    void (&fill)(const Scope& scope, Table& table);
    /// Otherwise it is dear or long, and is made only when it is asked for by name.
    bool isUsual = true;
    Layout layout = Layout::Grid;
    ShownCell shownCell = nullptr;
    /// Its share of the HTML page, if it needs more than most.
    std::optional<std::size_t> htmlBytes;
    /// If it is set, the window shows these beside the table for the row that is chosen.
    Instances (*instances)(const Scope& scope, const Table& table, const Row& row) = nullptr;
};

struct Finder {
    int rank;
    /// Every id that it can give. Each has a heading in docs/reference/findings.md.
    std::vector<std::string_view> ids;
    /// Earlier finders have the first claim on the time.
    std::vector<Finding> (&find)(const Scope& scope, std::span<const Finding> earlier);
};

/// Paragraphs for the opening of a report.
struct Summary {
    int rank;
    std::vector<std::string> (&describe)(const Scope& scope);
    /// It comes before the summary of the processes too.
    bool leads = false;
};

struct GapBar;

/// What is drawn beside tables. Each is made from a report with the usual tables.
struct Drawings {
    std::vector<Chart> (*charts)(const Analysis& analysis, Span range, const Report& report) = nullptr;
    std::vector<GapBar> (*bars)(const Trace& trace, const Report& report) = nullptr;
    Table (*matrix)(const Trace& trace, const Report& report) = nullptr;
    FlameGraph (*flames)(const Scope& scope, Weight weight, bool withLibraries) = nullptr;
};

/// Drops the charts of processes that none of these tables has, as after `--pid`.
inline std::vector<Chart> ofListedProcesses(std::vector<Chart> charts, const Report& report,
                                            std::initializer_list<const TableSpec*> specs) {
    std::set<ProcessId> listed;
    for (const TableSpec* spec : specs) {
        const Table* table = report.table(spec->name);
        for (const Row& row : table != nullptr ? std::span(table->rows) : std::span<const Row>()) {
            listed.insert(row.process);
        }
    }
    std::erase_if(charts, [&](const Chart& chart) {
        return chart.series.empty() || !listed.contains(chart.series.front().process);
    });
    return charts;
}

/// A part of the HTML page.
struct Section {
    int rank;
    std::string_view anchor;
    std::string_view title;
    std::vector<const TableSpec*> tables;
    Drawings figures;
    /// With those of all other parts, these add up to under 2 MB. docs/guides/html.md has the sum.
    std::size_t figureBytes = 0;
};

/// A tab beneath the window's timeline.
struct Tab {
    struct Pane {
        const TableSpec* table;
        /// Needed where there are several.
        const char* title = "";
    };

    int rank;
    /// An ampersand marks its key. Tabs of one title become one, with the panes of all.
    const char* title;
    std::vector<Pane> panes;
    Drawings figures;
    /// The widget name of the charts, and the percentage of the width that they or the bars take.
    const char* chartsName = "";
    int figureWidth = 40;
    bool hasCaptionAbove = false;
    /// The window puts the controls of a prediction beside its tables.
    bool hasPredictions = false;
    bool hidesWhenEmpty = false;
};

struct Feature {
    /// In the order of a report.
    std::vector<const TableSpec*> tables;
    std::vector<Finder> finders;
    std::vector<Summary> summaries;
    std::vector<Section> sections;
    std::vector<Tab> tabs;
    /// What makes the range's figures doubtful.
    std::vector<Problem> (*problems)(const Scope& scope) = nullptr;
    /// Throws Error if the options do not fit the trace.
    void (*checkOptions)(const Analysis& analysis) = nullptr;
};

/// The registry. Each has a folder in analysis/features that defines its featureOf().
enum class FeatureId {
    Summary,
    Findings,
    Sharing,
    Frames,
    Stalls,
    Host,
    WhatIf,
    Kernels,
    Ranges,
    Memory,
    DeviceMemory,
    Chip,
    Imports,
    Count
};

template <FeatureId>
Feature featureOf();

}  // namespace slicescope
