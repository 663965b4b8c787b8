#include <fmt/format.h>

#include <numeric>

#include "analysis/features/ranges/range_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/parallel.h"
#include "analysis/model/statistics.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

/// Several times the operators of a large model.
constexpr std::size_t kMostRanges = 50'000;

constexpr const char* kNoRanges =
    "No range is open in this part of the trace. They come from NVTX, and from the PyTorch profiler's "
    "operators.";

std::vector<ColumnSpec> withFigures(std::vector<ColumnSpec> all) {
    all.insert(
        all.end(),
        {{{"kind", "Kind", Text, WhereThereIsRoom},
          "What made it",
          NeverNull,
          {kNames<RangeKind>.begin(), kNames<RangeKind>.end()}},
         {{"count", "Count", Count}, "How often the host entered it", NeverNull},
         {{"host_ns", "Host", Duration}, "The host's time within it", NeverNull},
         {{"gpu_ns", "GPU", Duration},
          "The plain sum of the kernels that were launched within it, at any depth",
          NeverNull},
         {{"self_gpu_ns", "Self", Duration}, "The part of that which no range within it launched", NeverNull},
         {{"on_gpu_ns", "On GPU", Duration, WhereThereIsRoom},
          "The part of gpu_ns within the process's stays"},
         {{"graph_ns", "In graphs", Duration, WhereThereIsRoom},
          "The part of gpu_ns that graphs ran",
          NeverNull},
         {{"kernels", "Kernels", Count, WhereThereIsRoom}, "How many kernels those were", NeverNull},
         {{"copies", "Copies", Count, WhereThereIsRoom},
          "The copies and memsets launched within it",
          NeverNull},
         {{"copy_ns", "Copying", Duration, WhereThereIsRoom}, "Their plain sum", NeverNull},
         {{"idle_ns", "Idle", Duration},
          "The time between the process's kernels while the host was in it, or its next kernel was launched "
          "and "
          "had not begun",
          NeverNull},
         {{"domain", "Domain", Text, JsonOnly}, "Its NVTX domain"}});
    return all;
}

bool isOnGpuKnown(const Scope& scope, const Attribution& attribution) {
    return std::ranges::none_of(
        attribution.gpus, [&](const Attribution::OnGpu& gpu) { return usageOf(scope)[gpu.id].isWithheld(); });
}

Cell nameCell(std::string_view text) { return textOrNull(printable(text)); }

void addRow(const Scope& scope, ProcessId process, std::initializer_list<Cell> lead,
            const RangeLabels::Name& name, const RangeTotal& total, Table& table) {
    Row& row = table.rows.emplace_back(
        scope.processRow(process, lead, total.longest.empty() ? std::nullopt : std::optional(total.longest)));
    row.cells.insert(row.cells.end(),
                     {std::string(nameOf(name.kind)), total.count, total.host, total.gpu, total.selfGpu,
                      isOnGpuKnown(scope, attributionsOf(scope)[process]) ? Cell(total.onGpu) : Cell(),
                      total.inGraphs, total.kernels, total.copies, total.copying, total.idle,
                      nameCell(scope.trace.catalog().text(name.domain))});
}

void addSentence(std::string& note, const std::string& sentence) {
    note += (note.empty() || sentence.empty() ? "" : " ") + sentence;
}

std::string noteOnRanges(const Scope& scope, std::size_t rows) {
    std::string note;
    if (rows > kMostRanges) {
        note = fmt::format("These are the first {} of {}; slicescope query has each range.",
                           formatCount(kMostRanges), formatCount(static_cast<std::int64_t>(rows)));
    }
    Nanos all = 0;
    Nanos outside = 0;
    std::int64_t tangled = 0;
    bool isEstimated = false;
    bool isReplayed = false;
    for (const ProcessId process : allIds<ProcessId>(rangeTotalsOf(scope).size())) {
        if (const RangeTotal& root = rangeTotalsOf(scope)[process].nodes[kRootNode]; scope.shows(process)) {
            all += root.gpu;
            outside += root.selfGpu;
            isReplayed |= rangeTotalsOf(scope)[process].captured + rangeTotalsOf(scope)[process].inOrder > 0;
            tangled += attributionsOf(scope)[process].tree.tangled;
            isEstimated |= root.gpu > 0 && scope.trace.hasEstimatedTimes(process);
        }
    }
    if (outside > all / 100) {
        addSentence(note, formatPercent(fractionOf(outside, all)) +
                              " of the kernels' time was launched outside any range.");
    }
    if (tangled > 0) {
        addSentence(
            note, fmt::format("The work of {} is left out: too many were open on one thread without nesting.",
                              counted(tangled, "range")));
    }
    addSentence(note, isReplayed ? "A range that was captured into a graph has the kernels of every replay, "
                                   "though the host entered it once."
                                 : "");
    addSentence(note, noteOnGraphs(scope));
    addSentence(note, isEstimated ? "Times that hooks recorded are estimates." : "");
    return note;
}

struct Ranked {
    ProcessId process = 0;
    /// Of a name or of a label.
    std::uint32_t index = 0;
    bool isFunction = false;
    const RangeTotal* total = nullptr;
};

/// Python's functions come last, since every kernel has dozens around it.
std::span<const Ranked> rank(std::vector<Ranked>& all) {
    const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), kMostRanges));
    std::ranges::partial_sort(all, end, {}, [](const Ranked& one) {
        return std::tuple(one.isFunction, -one.total->gpu, -one.total->host, one.process, one.index);
    });
    return {all.begin(), end};
}

void fillFlat(const Scope& scope, bool byShapes, Table& table) {
    const std::vector<Attribution>& attributions = attributionsOf(scope);
    std::vector<std::vector<RangeTotal>> sums(attributions.size());
    std::vector<Ranked> all;
    for (const ProcessId process : allIds<ProcessId>(attributions.size())) {
        const RangeLabels& labels = attributions[process].tree.labels;
        if (byShapes &&
            std::ranges::all_of(labels.labels, &std::string_view::empty, &RangeLabels::Label::shapes)) {
            continue;
        }
        sums[process] =
            (byShapes ? sumByLabel : sumByName)(attributions[process], rangeTotalsOf(scope)[process]);
        for (std::uint32_t index = 0; index < sums[process].size(); ++index) {
            const RangeTotal& total = sums[process][index];
            if (byShapes ? !labels.labels[index].shapes.empty() && total.kernels + total.copies > 0
                         : !total.isEmpty()) {
                all.push_back(
                    {process, index, !byShapes && labels.names[index].kind == RangeKind::Function, &total});
            }
        }
    }
    for (const auto& [process, index, isFunction, total] : rank(all)) {
        const RangeLabels& labels = attributions[process].tree.labels;
        if (byShapes) {
            addRow(scope, process,
                   {printable(labels.nameOf(index).text), nameCell(labels.labels[index].shapes)},
                   labels.nameOf(index), *total, table);
        } else {
            addRow(scope, process, {printable(labels.names[index].text)}, labels.names[index], *total, table);
        }
    }
    table.note = noteOnRanges(scope, all.size());
}

void fillRanges(const Scope& scope, Table& table) {
    table.whyEmpty = kNoRanges;
    fillFlat(scope, false, table);
}

void fillOperators(const Scope& scope, Table& table) {
    table.whyEmpty =
        "No operator with known shapes launches work in this range. They come from the PyTorch profiler, "
        "with record_shapes=True.";
    table.summaryRows = 0;
    for (const char* key : {"host_ns", "self_gpu_ns", "idle_ns"}) {
        table.column(key).shown = WhereThereIsRoom;
    }
    fillFlat(scope, true, table);
}

/// PyTorch's operators and functions are listed only if they launch work: most do not.
std::vector<NodeId> listedNodes(const RangeTree& tree, const std::vector<RangeTotal>& totals) {
    std::vector<bool> isListed(totals.size());
    std::vector<NodeId> order;
    for (auto node = static_cast<NodeId>(totals.size() - 1); node > kRootNode; --node) {
        const RangeTotal& total = totals[node];
        if (isListed[node] || total.kernels + total.copies > 0 ||
            (tree.nameOf(node).kind < RangeKind::Operator && !total.isEmpty())) {
            isListed[tree.nodes[node].parent] = true;
            order.push_back(node);
        }
    }
    std::ranges::sort(order, {},
                      [&](NodeId node) { return std::tuple(-totals[node].gpu, -totals[node].host, node); });
    return order;
}

void fillRangeTree(const Scope& scope, Table& table) {
    table.whyEmpty = kNoRanges;
    table.summaryRows = 0;
    table.column("pid").shown = Heading;
    std::size_t nodes = 0;
    for (const ProcessId process : allIds<ProcessId>(attributionsOf(scope).size())) {
        const RangeTree& tree = attributionsOf(scope)[process].tree;
        const std::vector<RangeTotal>& totals = rangeTotalsOf(scope)[process].nodes;
        const std::vector<NodeId> order = listedNodes(tree, totals);
        nodes += order.size();
        std::vector<std::int64_t> path;
        walkTree(
            tree, order,
            [&](NodeId node) {
                if (table.rows.size() == kMostRanges) {
                    return false;
                }
                const std::int64_t id = std::ssize(table.rows);
                addRow(scope, process,
                       {id, path.empty() ? Cell() : Cell(path.back()), std::ssize(path),
                        printable(tree.nameOf(node).text),
                        nameCell(tree.labels.labels[tree.nodes[node].label].shapes)},
                       tree.nameOf(node), totals[node], table);
                path.push_back(id);
                return true;
            },
            [&](NodeId /*node*/) { path.pop_back(); });
    }
    if (std::ranges::all_of(table.rows,
                            [&](const Row& row) { return table.cell(row, "shapes") == Cell(); })) {
        table.column("shapes").shown = JsonOnly;
    }
    table.note = noteOnRanges(scope, nodes);
}

/// `[[32, 3], [], [3]]` becomes `32×3, 3`.
std::string briefShapes(std::string_view shapes) {
    std::string brief;
    std::string_view joint;
    for (const char letter : shapes) {
        if (letter == ']' || letter == ',') {
            joint = brief.empty() ? "" : letter == ']' || joint == ", " ? ", " : "×";
        } else if (letter != '[' && letter != ' ') {
            brief.append(std::exchange(joint, "")) += letter;
        }
    }
    return brief;
}

std::optional<std::string> briefCell(const Table& table, const Row& row, std::size_t column) {
    const auto* const text = std::get_if<std::string>(&row.cells[column]);
    const std::string& key = table.columns[column].key;
    if (text == nullptr || (key != "name" && key != "shapes")) {
        return std::nullopt;
    }
    return key == "name" ? briefRangeName(*text) : briefShapes(*text);
}

std::optional<std::string> indentedCell(const Table& table, const Row& row, std::size_t column) {
    // Beyond this, the depth is written out, or a terminal would show nothing else.
    constexpr std::int64_t kDeepestIndent = 6;
    std::optional<std::string> text = briefCell(table, row, column);
    if (table.columns[column].key == "name") {
        const std::int64_t depth = std::get<std::int64_t>(table.cell(row, "depth"));
        std::string lead;
        for (std::int64_t level = 1; level <= std::min(depth, kDeepestIndent); ++level) {
            lead += level == kDeepestIndent && depth > level ? fmt::format("{} ", depth) : "· ";
        }
        text = lead + text.value_or("");
    }
    return text;
}

const ColumnSpec kRangeName{{"name", "Range"}, "Its name, without a number that counts frames", NeverNull};

}  // namespace

const std::vector<RangeTotals>& rangeTotalsOf(const Scope& scope) {
    return scope.once(+[](const Scope& part) {
        const std::vector<Attribution>& attributions = attributionsOf(part);
        const Sharing& sharing = sharingOf(part);
        std::vector<RangeTotals> totals(attributions.size());
        forEachInParallel(totals.size(), [&](std::size_t process) {
            totals[process] =
                totalRanges(part.trace, sharing, ProcessId(process), attributions[process], part.range);
        });
        return totals;
    });
}

std::string noteOnGraphs(const Scope& scope) {
    std::int64_t inOrder = 0;
    std::int64_t unseen = 0;
    for (ProcessId process = 0; const RangeTotals& totals : rangeTotalsOf(scope)) {
        if (scope.shows(process++)) {
            inOrder += totals.inOrder;
            unseen += totals.unseen;
        }
    }
    std::string note;
    if (inOrder > 0) {
        note = fmt::format("The ranges of {} in graphs are inferred from the order of their capture.",
                           counted(inOrder, "kernel"));
    }
    if (unseen > 0) {
        addSentence(
            note, fmt::format("For {} of graphs, the trace shows no range of the capture, so only the ranges "
                              "around the graph's launch count. Record the capture too, with --tracer cupti "
                              "or nsys profile --cuda-graph-trace=node.",
                              counted(unseen, "kernel")));
    }
    return note;
}

const TableSpec kRangesTable{.name = "ranges",
                             .title = "Ranges",
                             .meaning =
                                 "NVTX ranges, layers, operators and Python functions, summed by name. A "
                                 "recursion counts its time once.",
                             .columns = withFigures(ofProcess({kRangeName})),
                             .fill = fillRanges,
                             .shownCell = briefCell};

const TableSpec kRangeTreeTable{
    .name = "range_tree",
    .title = "Tree of ranges",
    .meaning =
        "The same by path, each row before those within it. Operators and functions without work are left "
        "out.",
    .columns = withFigures(ofProcess(
        {{{"id", "", Id, JsonOnly}, "The row's number", NeverNull},
         {{"parent", "", Id, JsonOnly}, "That of the range around it"},
         {{"depth", "", Count, JsonOnly}, "How many ranges are around it", NeverNull},
         kRangeName,
         {{"shapes", "Inputs", Text, WhereThereIsRoom, "-"}, "The shapes of an operator's inputs"}})),
    .fill = fillRangeTree,
    .shownCell = indentedCell,
    .htmlBytes = 20'000};

const TableSpec kOperatorsTable{
    .name = "operators",
    .title = "Operators by input shapes",
    .meaning = "PyTorch's operators that launch work, summed by name and the shapes of their inputs.",
    .columns = withFigures(
        ofProcess({{{"name", "Operator"}, "Its name", NeverNull},
                   {{"shapes", "Inputs"}, "The shapes of its inputs, as PyTorch writes them", NeverNull}})),
    .fill = fillOperators,
    .shownCell = briefCell,
    .htmlBytes = 12'000};

}  // namespace slicescope
