#include "analysis/features/sharing/blame_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/features/kernels/footprint.h"
#include "analysis/features/kernels/kernel_totals.h"
#include "analysis/features/sharing/blame.h"
#include "analysis/features/sharing/sharing_tables.h"
#include "analysis/model/names.h"

namespace slicescope {
namespace {

using enum Unit;
using enum Shown;

std::string shapeText(const std::array<std::int32_t, 3>& shape) {
    return fmt::format("{}", fmt::join(shape, "×"));
}

}  // namespace

Table blameTable(const Scope& scope) {
    Table table = Scope::processTable("blame", "Which kernels they waited for",
                                      {{"rival_process", "", Id, JsonOnly},
                                       {"rival_pid", "", Id, JsonOnly},
                                       {"rival", "Waited for"},
                                       {"short_name", "Running"},
                                       {"ns", "Lost", Duration},
                                       {"name", "Full name", Text, WhereThereIsRoom}});
    table.whyEmpty = "No process waited for another.";
    // Each rival's kernel has a row for every process that waited for it.
    std::unordered_map<StringId, std::pair<Cell, Cell>> names;
    std::unordered_map<GpuProcessId, std::string> labels;
    for (const Blame& blame : blameKernels(scope.trace, scope.sharing, scope.range)) {
        const auto [process, pid] = scope.identify(blame.rival);
        const bool traced = blame.rival != kNone && !scope.trace.gpuProcess(blame.rival).kernels().empty();
        Cell shortName = traced ? Cell("(switches and pauses)") : Cell();
        Cell name;
        if (blame.kernel != kNone) {
            const std::string& full = scope.trace.catalog().text(blame.kernel);
            if (!names.contains(blame.kernel)) {
                names[blame.kernel] = {shortKernelName(full), printable(full)};
            }
            std::tie(shortName, name) = names[blame.kernel];
        }
        if (!labels.contains(blame.rival)) {
            labels[blame.rival] = scope.gpuProcessLabel(blame.rival);
        }
        table.rows.push_back(scope.processRow(
            scope.trace.gpuProcess(blame.victim).process(),
            {process, pid, labels[blame.rival], shortName, blame.lost, name}, blame.longest));
    }
    return table;
}

Table footprintsTable(const Scope& scope) {
    Table table = Scope::processTable("footprints", "SM footprint",
                                      {{"gpu", "", Id, JsonOnly},
                                       {"short_name", "Kernel"},
                                       {"on_gpu_ns", "On GPU", Duration},
                                       {"count", "Count", Count, WhereThereIsRoom},
                                       {"grid", "Grid", Text, WhereThereIsRoom},
                                       {"block", "Block", Text, WhereThereIsRoom},
                                       {"source", "", Text, JsonOnly},
                                       {"blocks_per_sm", "Blocks per SM", Count, WhereThereIsRoom},
                                       {"limited_by", "Limited by", Text, WhereThereIsRoom},
                                       {"occupancy", "Occupancy", Fraction},
                                       {"sms_reached", "SMs", Count},
                                       {"sms_filled", "Filled", Decimal},
                                       {"waves", "Waves", Decimal},
                                       {"name", "Full name", Text, WhereThereIsRoom}});
    table.whyEmpty = "No kernel starts in this range.";
    table.note =
        "Derived from each launch's shape and the GPU's limits. CUPTI does not say on which SMs a kernel "
        "ran.";
    if (const std::string withheld = withheldNote(scope); !withheld.empty()) {
        table.note += " " + withheld;
    }
    for (const ShapeTotal& sum : totalShapes(scope.trace, scope.sharing, scope.range)) {
        const GpuProcess& gpuProcess = scope.trace.gpuProcess(sum.gpuProcess);
        const Footprint fit = footprintOf(sum.launch, scope.trace.catalog().gpus()[gpuProcess.gpu()]);
        const auto ifKnown = [&](Cell cell) { return fit.known ? std::move(cell) : Cell(); };
        const std::string& name = scope.trace.catalog().text(sum.launch.name);
        table.rows.push_back(scope.processRow(
            gpuProcess.process(),
            {std::int64_t{gpuProcess.gpu()}, shortKernelName(name),
             onGpuCell(scope, sum.gpuProcess, sum.onGpu), sum.count, shapeText(sum.launch.grid),
             shapeText(sum.launch.block), "derived", ifKnown(fit.blocksPerSm),
             ifKnown(std::string(fit.limitedBy)), ifKnown(fit.occupancy), ifKnown(fit.smsReached),
             ifKnown(fit.smsFilled), ifKnown(fit.waves), printable(name)},
            sum.example));
    }
    return table;
}

}  // namespace slicescope
