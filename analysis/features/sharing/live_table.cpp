#include "analysis/features/sharing/live_table.h"

#include <cmath>
#include <map>

#include "analysis/features/sharing/sharing.h"
#include "analysis/features/sharing/usage.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"
#include "collector/events/facts.h"

namespace slicescope {
namespace {

constexpr Nanos kShortestRange = kSecond / 5;

/// The mean of its samples in the range, from 0 to 1.
std::optional<double> gpuLoadIn(const Trace& trace, Span range) {
    double sum = 0;
    int count = 0;
    for (CounterId id = 0; id < trace.catalog().counters().size(); ++id) {
        for (const Sample& sample : trace.samples(id)) {
            if (trace.catalog().counters()[id].quantity == Quantity::GpuLoad && range.contains(sample.time)) {
                sum += static_cast<double>(sample.value) / 1e6;
                ++count;
            }
        }
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
}

class LiveRows {
public:
    LiveRows(const Trace& trace, Nanos end) : trace_(trace), sharing_(analyseSharing(trace)), end_(end) {}

    std::vector<Row> of(const Watched& watched) {
        std::vector<GpuProcessId> own;
        for (GpuProcessId id = 0; id < trace_.gpuProcesses().size(); ++id) {
            if (trace_.processOf(id) == watched.process) {
                own.push_back(id);
            }
        }
        const Span range = arrivedRange(watched);
        if (range.length() < kShortestRange) {
            return {named(watched.process, Cell(), {{}, {}, {}, {}, {}, std::string("pending")})};
        }
        if (own.empty()) {
            const Cell zero = std::int64_t{0};
            return {named(watched.process, Cell(), {0.0, zero, zero, zero, zero, std::string("measured")})};
        }
        std::vector<Row> rows;
        rows.reserve(own.size());
        for (const GpuProcessId id : own) {
            rows.push_back(measured(id, range));
        }
        return rows;
    }

    /// For the processes that only nvgpu's switch records show.
    std::vector<Row> ofOthers(const std::vector<Watched>& watched, std::optional<double> load) const {
        const Nanos since = trace_.catalog().fact(facts::kCtxswSince).value_or(0);
        const Span range{std::max(end_ - kSecond, since), end_};
        std::vector<Row> rows;
        for (GpuProcessId id = 0; id < trace_.gpuProcesses().size() && !range.empty(); ++id) {
            const GpuProcess& gpuProcess = trace_.gpuProcess(id);
            if (sharing_.of(id).source == Source::Measured &&
                std::ranges::count(watched, gpuProcess.process(), &Watched::process) == 0) {
                // A context stays on the GPU, idle or not, until another needs it.
                const double held = static_cast<double>(sharing_.of(id).held.coverage(range)) /
                                    static_cast<double>(range.length());
                rows.push_back(
                    named(gpuProcess.process(), std::int64_t{gpuProcess.gpu()},
                          {std::min(held, load.value_or(1)), {}, {}, {}, {}, std::string("at most")}));
            }
        }
        return rows;
    }

    bool recordsMissKernels() const {
        return std::ranges::any_of(sharing_.gpuProcesses, [](const GpuProcessSharing& gpuProcess) {
            return gpuProcess.source != Source::Measured && gpuProcess.kernelsOutsideRecords > 0;
        });
    }

private:
    Span arrivedRange(const Watched& watched) const {
        const Nanos arrived = arrivedUntil(trace_, watched, end_);
        return {std::min(arrived, std::max({arrived - kSecond, watched.since, end_ - kLiveHistory})),
                arrived};
    }

    Row measured(GpuProcessId id, Span range) {
        if (!usageByRange_.contains({range.start, range.end})) {
            usageByRange_[{range.start, range.end}] = measureUsage(trace_, sharing_, range);
        }
        const Usage& usage = usageByRange_[{range.start, range.end}][id];
        const GpuProcess& gpuProcess = trace_.gpuProcess(id);
        std::int64_t copies = 0;
        std::int64_t bytes = 0;
        for (const Transfer& transfer : startingIn(gpuProcess.transfers(), range)) {
            copies += transfer.isCopy() ? 1 : 0;
            bytes += transfer.isCopy() ? transfer.bytes : 0;
        }
        const auto length = static_cast<double>(range.length());
        const auto perSecond = [length](std::int64_t amount) {
            return std::int64_t{std::llround(static_cast<double>(amount) * kSecond / length)};
        };
        return named(gpuProcess.process(), std::int64_t{gpuProcess.gpu()},
                     {usage.isWithheld() ? Cell() : Cell(static_cast<double>(usage.onGpu) / length),
                      perSecond(usage.lost()), perSecond(usage.kernels), perSecond(copies), perSecond(bytes),
                      std::string(sharing_.of(id).source == Source::Measured ? "measured" : "inferred")});
    }

    Row named(ProcessId id, const Cell& gpu, std::initializer_list<Cell> figures) const {
        const Process& process = trace_.catalog().processes()[id];
        Row row{{process.pid, printable(process.name), gpu}, id};
        row.cells.insert(row.cells.end(), figures);
        return row;
    }

    const Trace& trace_;
    const Sharing sharing_;
    const Nanos end_;
    std::map<std::pair<Nanos, Nanos>, std::vector<Usage>> usageByRange_;
};

}  // namespace

/// CUPTI delivers in the order of launch, so all is there up to the newest kernel that is.
Nanos arrivedUntil(const Trace& trace, const Watched& watched, Nanos end) {
    Nanos arrived = watched.isBehind             ? watched.since
                    : watched.withheldSince == 0 ? end
                                                 : watched.withheldSince;
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        if (gpuProcess.process() == watched.process && !gpuProcess.kernels().empty()) {
            arrived = std::max(arrived, gpuProcess.kernels().back().end);
        }
    }
    return std::min(arrived, end);
}

Table liveTable(const Trace& trace, const std::vector<Watched>& watched, Nanos end) {
    using enum Unit;
    Table table{"top",
                "Use of the GPU in one second",
                {{"pid", "PID", Id},
                 {"name", "Name"},
                 {"gpu", "GPU", Id},
                 {"on_gpu_share", "On GPU", Fraction},
                 {"waiting_ns", "Waiting", Duration},
                 {"kernels", "Kernels", Count},
                 {"copies", "Copies", Count, Shown::JsonOnly},
                 {"copied_bytes", "Copied", Bytes},
                 {"source", "Source"}}};
    table.whyEmpty = "No process is being traced.";
    LiveRows rows(trace, end);
    for (const Watched& process : watched) {
        std::ranges::move(rows.of(process), std::back_inserter(table.rows));
    }
    if (trace.catalog().fact(facts::kCtxsw) == Availability{}) {
        const std::optional<double> load = gpuLoadIn(trace, {end - kSecond, end});
        const std::string loadText = load ? " The GPU's load is " + formatPercent(*load) + "." : "";
        const std::vector<Row> others = rows.ofOthers(watched, load);
        table.rows.insert(table.rows.end(), others.begin(), others.end());
        table.whyEmpty = "The GPU has made no switch, so at most one process uses it." + loadText +
                         " `top --yes` traces CUDA programs.";
        if (rows.recordsMissKernels()) {
            table.note = "The GPU's switch records disagree with the kernels, so they are not used.";
        } else if (!others.empty()) {
            table.note =
                "At most: from the GPU's switch records (experimental), which count a process until "
                "the next one takes over." +
                loadText + " Kernels need `top --yes`.";
        }
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        const double* const share = std::get_if<double>(&table.cell(row, "on_gpu_share"));
        return share != nullptr ? *share : -1.0;
    });
    if (std::ranges::any_of(table.rows,
                            [&](const Row& row) { return table.cell(row, "on_gpu_share") == Cell(); })) {
        table.note += table.note.empty() ? "" : " ";
        table.note +=
            "Pending: the recording has only just begun, or CUPTI is waiting for a long kernel to end.";
    }
    return table;
}

}  // namespace slicescope
