#include <fmt/format.h>

#include "analysis/features/registry.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/model/names.h"
#include "analysis/model/statistics.h"
#include "analysis/model/trace_builder.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"
#include "app/cli/probe/probe_reports.h"
#include "collector/platform/host_facts.h"
#include "collector/probe/probe_events.h"
#include "collector/probe/stretches.h"

namespace slicescope {
namespace {

using Observations = std::span<const probe::Observation>;

std::string describeTurns(const std::string& gpu, const probe::Contest& contest, bool shortBlocks) {
    if (contest.length == 0) {
        return fmt::format("Two processes ran on {}, one after the other.", gpu);
    }
    return fmt::format("Two processes {} on {} for {}{}.",
                       contest.concurrent ? "ran at the same time, as under MPS," : "took turns", gpu,
                       formatDuration(contest.length), shortBlocks ? ", in short blocks" : "");
}

/// The analysis would advise a longer recording, which the probe does not offer.
std::string whyNoSlice(const TimeSlice& slice, const probe::Contest& contest) {
    if (contest.concurrent) {
        return "The processes took no turns with each other. Probe without MPS to measure it.";
    }
    if (slice.samples >= kLeastSliceSamples) {
        return slice.reason;
    }
    return fmt::format(
        "The probe saw {} cut short, and needs {}: the slice is over 50 ms, other processes had most of the "
        "GPU, or this GPU does not interrupt kernels. Stop its other users and try again.",
        counted(slice.samples, "stay"), kLeastSliceSamples);
}

std::string describeSlice(const Analysis& analysis, std::optional<Nanos> clockStep) {
    const TimeSlice& slice = sharingOf(analysis).gpus.front().timeSlice;
    std::string text = describeTimeSlice(slice);
    if (slice.differsByProcess) {
        for (GpuProcessId id = 0; id < sharingOf(analysis).gpuProcesses.size(); ++id) {
            text += fmt::format(" For {}: {}", analysis.trace.processLabel(analysis.trace.processOf(id)),
                                describeTimeSlice(sharingOf(analysis).of(id).timeSlice));
        }
    }
    if (slice.known() && clockStep && fractionOf(*clockStep, slice.slice) > 0.005) {
        text += fmt::format(" The GPU's clock ticks only every {}, so each figure may be off by that much.",
                            formatDuration(*clockStep));
    }
    return text;
}

std::vector<std::string> summaryOf(const Analysis& analysis, Observations observations,
                                   const probe::Contest& contest, int device) {
    const std::string gpu = fmt::format("GPU {} ({})", device, printable(observations[0].device.name.data()));
    std::vector<std::string> paragraphs{describeTurns(gpu, contest, observations[0].shortBlocks),
                                        describeSlice(analysis, probe::clockStepOf(observations))};
    // Less than this is the driver's housekeeping.
    if (const double share = fractionOf(contest.foreignTime, contest.length); share >= 0.01) {
        paragraphs.push_back(
            fmt::format("A third process took turns too: neither of the two ran for {} of the time, in {}. "
                        "Stop the GPU's "
                        "other users for a cleaner figure.",
                        formatPercent(share), counted(contest.foreignTurns, "gap")));
    }
    return paragraphs;
}

Table contextsTable(const Trace& trace, Observations observations) {
    Table table{.name = "probe_contexts",
                .title = "Where each context's blocks ran",
                .columns = {{"process", "", Unit::Id, Shown::JsonOnly},
                            {"pid", "Pid", Unit::Id},
                            {"sm_count", "SMs used", Unit::Count},
                            {"gpu_sm_count", "Of", Unit::Count},
                            {"sm_ids", "SM ids"}}};
    for (ProcessId process = 0; process < observations.size(); ++process) {
        const probe::Observation& seen = observations[process];
        table.rows.push_back(
            {{std::int64_t{process}, seen.pid, probe::smCountOf(seen.log), std::int64_t{seen.device.smCount},
              trace.catalog().fact(process, facts::kSmIds)}});
    }
    return table;
}

Table probeTable(Observations observations, const probe::Contest& contest, int device) {
    return {
        .name = "probe",
        .columns =
            {{"device"}, {"mode"}, {"clock_step_ns"}, {"contested_ns"}, {"foreign_turns"}, {"foreign_ns"}},
        .rows = {{{std::int64_t{device}, observations[0].shortBlocks ? "short_blocks" : "long_block",
                   cellOf(probe::clockStepOf(observations)), contest.length, contest.foreignTurns,
                   contest.foreignTime}}}};
}

std::string probeText(const Report& report, const TimeSlice& slice) {
    std::string text;
    for (const std::string& paragraph : report.summary) {
        text += wrapped(paragraph) + '\n';
    }
    for (const Problem& problem : report.problems) {
        text += wrapped(problem.message, "Warning: ") + '\n';
    }
    text += textOf(*report.table("probe_contexts"), 0);
    if (slice.known()) {
        text += fmt::format(
            "\nTo use this slice for a trace from this GPU:\n  slicescope report --slice {}us FILE\n",
            (slice.slice + 500) / 1000);
    }
    return text;
}

}  // namespace

std::string sliceProbeReport(Observations observations, int device, bool asJson) {
    TraceBuilder builder;
    addHostFacts(builder.catalog());
    probe::addEvents(observations, builder);
    Analysis analysis = analyse(builder.finish());
    const probe::Contest contest =
        probe::contestOf(probe::stretchesOf(observations[0].log), probe::stretchesOf(observations[1].log));
    if (const TimeSlice& found = sharingOf(analysis).gpus.front().timeSlice; !found.known()) {
        AnalysisOptions options{.whyNoSlice = whyNoSlice(found, contest)};
        analysis = analyse(analysis.shared, std::move(options));
    }
    Report report = buildReport(analysis);
    report.summary = summaryOf(analysis, observations, contest, device);
    report.tables.push_back(probeTable(observations, contest, device));
    report.tables.push_back(contextsTable(analysis.trace, observations));
    return asJson ? jsonOf(report) : probeText(report, sharingOf(analysis).gpus.front().timeSlice);
}

}  // namespace slicescope
