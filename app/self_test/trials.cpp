#include "app/self_test/trials.h"

#include <fmt/format.h>

#include <csignal>

#include "analysis/features/memory/memory_report.h"
#include "analysis/features/registry.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/io/load/load_trace.h"
#include "analysis/table/format.h"
#include "collector/base/command_text.h"
#include "collector/platform/cupti_defects.h"

namespace slicescope::self_test {
namespace {

/// Several times the errors in docs/methods/measurements.md.
constexpr double kTurnTolerance = 0.05;

/// Throws Skipped if the trial that was to leave it has failed.
Analysis analysisOf(const Bench& bench, const std::string& name) {
    const std::filesystem::path file = bench.folder / (name + ".sscope");
    if (!std::filesystem::exists(file)) {
        throw Skipped{"It needs " + file.filename().string() + ", which an earlier trial did not leave."};
    }
    return analyse(loadTrace(file));
}

Report wholeReportOf(const Bench& bench, const std::string& name) {
    Report report = buildReport(analysisOf(bench, name));
    require(report.complete, name + ".sscope is incomplete. " +
                                 (report.problems.empty() ? "" : report.problems.back().message));
    return report;
}

std::int64_t launchesIn(const std::string& output) {
    std::int64_t launches = 0;
    for (std::size_t at = 0; (at = output.find(kWorkloadLaunched, at)) != std::string::npos;) {
        at += std::string_view(kWorkloadLaunched).size();
        launches += std::atoll(output.c_str() + at);
    }
    return launches;
}

/// Records that many workloads side by side, and checks that no kernel is missing.
Report recordWorkloads(const Bench& bench, const std::string& name, const std::string& memory, int count,
                       const Words& options = {}) {
    Words arguments{"record", "-o", name + ".sscope"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    for (int index = 0; index < count; ++index) {
        arguments.insert(
            arguments.end(),
            {"--run", commandText(bench.slicescope({"workload", "--memory", memory, "--duration", "3s"}))});
    }
    const std::int64_t launched = launchesIn(bench.run(name, arguments));
    Report report = wholeReportOf(bench, name);
    require(report.counts.kernels == launched,
            fmt::format("The trace has {} of the {} that were launched.", formatCount(report.counts.kernels),
                        counted(launched, "kernel")));
    return report;
}

/// Runs `visit` with the pid of a workload, which must come through it with right results.
void besideWorkload(const Bench& bench, const std::string& name,
                    const std::function<void(const std::string&)>& visit) {
    Run workload(bench.folder, name + "-target", bench.slicescope({"workload"}));
    workload.awaitOutput(kWorkloadRuns);
    visit(std::to_string(workload.pid()));
    kill(workload.pid(), SIGTERM);
    workload.awaitSuccess();
}

TimeSlice sliceOf(const Bench& bench, const std::string& name) {
    const Analysis analysis = analysisOf(bench, name);
    require(!analysis.trace.gpuProcesses().empty(), name + ".sscope has no GPU work.");
    TimeSlice slice = sharingOf(analysis).gpus[analysis.trace.gpuOf(0)].timeSlice;
    require(slice.turn().has_value(), name + ".sscope shows no turn. " + slice.reason);
    return slice;
}

bool usedHooks(const Trace& trace) { return trace.hasEstimatedTimes(trace.processOf(GpuProcessId(0))); }

std::string doctor(const Bench& bench) {
    bench.run("doctor", {"doctor"});
    return "Recording is possible.";
}

std::string probe(const Bench& bench) {
    bench.run("probe", {"probe", "-o", "probe.sscope"});
    const TimeSlice slice = sliceOf(bench, "probe");
    return fmt::format("The slice is {}, and a turn {}.", formatDuration(slice.slice),
                       formatDuration(*slice.turn()));
}

std::string record(const Bench& bench) {
    const Report report = recordWorkloads(bench, "record", "copied", 2);
    require(report.counts.copies > 0 && report.counts.calls > 0, "The trace lacks the copies or the calls.");
    return "The trace has all " + counted(report.counts.kernels, "kernel") + " of two programs, through " +
           (usedHooks(analysisOf(bench, "record").trace) ? "hooks." : "CUPTI.");
}

std::string compareTurns(const Bench& bench, const std::string& name) {
    const TimeSlice slice = sliceOf(bench, name);
    const Nanos probed = *sliceOf(bench, "probe").turn();
    const double error = static_cast<double>(*slice.turn() - probed) / static_cast<double>(probed);
    std::string finding = fmt::format("The turn is {} as {}, which is {} from the probe's.",
                                      slice.source == Source::Measured ? "measured" : "inferred",
                                      formatDuration(*slice.turn()), formatChange(error));
    require(std::abs(error) <= kTurnTolerance, finding);
    return finding;
}

std::string turns(const Bench& bench) { return compareTurns(bench, "record"); }

std::string lightTurns(const Bench& bench) {
    recordWorkloads(bench, "light", "copied", 2, {"--light", "--no-ctxsw"});
    return compareTurns(bench, "light");
}

std::string hooks(const Bench& bench) {
    const Report report = recordWorkloads(bench, "hooks", "copied", 2, {"--tracer", "hooks", "--no-ctxsw"});
    return "The trace has all " + counted(report.counts.kernels, "kernel") + ". " +
           compareTurns(bench, "hooks");
}

std::string samplers(const Bench& bench) { return checkSamples(analysisOf(bench, "record").trace); }

std::string attach(const Bench& bench, TracerKind kind) {
    if (kind == TracerKind::Cupti) {
        skipUnlessCuptiCanAttach(analysisOf(bench, "record").trace);
    }
    const std::string tracer(nameOf(kind));
    std::int64_t kernels = 0;
    besideWorkload(bench, "attach-" + tracer, [&](const std::string& pid) {
        for (const std::string& name : {"attach-" + tracer, "attach-" + tracer + "-again"}) {
            bench.run(name, {"attach", "--tracer", tracer, "--duration", "1s", "-o", name + ".sscope", pid});
            const std::int64_t count = wholeReportOf(bench, name).counts.kernels;
            require(count > 0, name + ".sscope has no kernel.");
            kernels += count;
        }
    });
    return "Two attaches saw " + counted(kernels, "kernel") + ", and the program ran on with right results.";
}

std::string top(const Bench& bench) {
    besideWorkload(bench, "top", [&](const std::string& pid) {
        const std::string output =
            bench.run("top", {"top", "--yes", "--duration", "3s", "--format", "json", pid});
        require(output.find("\"pid\": " + pid) != std::string::npos, "The program is not in top.txt.");
    });
    return "It showed the program.";
}

std::string mappedMemory(const Bench& bench) {
    return checkMappedMemory(recordWorkloads(bench, "mapped", "mapped", 1, {"--um", "fallback"}));
}

std::string managedMemory(const Bench& bench) {
    recordWorkloads(bench, "managed", "managed", 1);
    return checkManagedMemory(analysisOf(bench, "managed"));
}

std::string memoryProbe(const Bench& bench, bool usesManagedMemory) {
    const std::string kinds =
        std::string(usesManagedMemory ? "managed,attached," : "") + "mapped,copied,pageable";
    bench.run("probe-memory", {"probe", "--memory", "--kinds", kinds, "-o", "probe-memory.sscope"});
    return "The times are in probe-memory.txt.";
}

std::string tegrastats(const Bench& bench) {
    if (!std::filesystem::exists("/usr/bin/tegrastats")) {
        throw Skipped{"There is no /usr/bin/tegrastats."};
    }
    // It never ends by itself, and 124 is how `timeout` says that it had to end it.
    Run(bench.folder, "tegrastats",
        {"sh", "-c", "timeout 3 /usr/bin/tegrastats --interval 200 --logfile tegrastats.log; [ $? = 124 ]"})
        .awaitSuccess();
    return checkTegrastatsLog(buildReport(analyse(loadTrace(bench.folder / "tegrastats.log"))));
}

std::int64_t sumOf(const Table& table, std::string_view key) {
    std::int64_t sum = 0;
    for (const Row& row : table.rows) {
        const auto* const number = std::get_if<std::int64_t>(&table.cell(row, key));
        sum += number != nullptr ? *number : 0;
    }
    return sum;
}

}  // namespace

std::vector<Trial> allTrials(bool usesManagedMemory) {
    const auto notAsked = [](const Bench& /*bench*/) -> std::string { throw Skipped{"It needs --managed."}; };
    return {{"Doctor", doctor},
            {"Probe", probe},
            {"Record", record},
            {"Turns", turns},
            {"Turns with --light", lightTurns},
            {"Samplers", samplers},
            {"Record with hooks", hooks},
            {"Attach with hooks", [](const Bench& bench) { return attach(bench, TracerKind::Hooks); }},
            {"Attach with CUPTI", [](const Bench& bench) { return attach(bench, TracerKind::Cupti); }},
            {"Top", top},
            {"Mapped memory", mappedMemory},
            {"Managed memory", usesManagedMemory ? managedMemory : +notAsked},
            {"Memory probe", [=](const Bench& bench) { return memoryProbe(bench, usesManagedMemory); }},
            {"tegrastats", tegrastats}};
}

void skipUnlessCuptiCanAttach(const Trace& recorded) {
    const auto fact = [&](const auto& key) {
        return recorded.catalog().fact(recorded.processOf(GpuProcessId(0)), key);
    };
    if (usedHooks(recorded)) {
        throw Skipped{"CUPTI is not used here, because " + fact(facts::kTracerReason) + "."};
    }
    if (fact(facts::kCuptiVersion) == kCuptiThatCannotStop) {
        throw Skipped{
            "CUPTI 13.0 before Update 1 can crash a program that it joins late, so an attach refuses it."};
    }
}

std::string checkSamples(const Trace& trace) {
    const std::vector<Counter>& counters = trace.catalog().counters();
    std::int64_t sampled = 0;
    bool hasLoad = false;
    for (CounterId id = 0; id < counters.size(); ++id) {
        if (!trace.samples(id).empty()) {
            ++sampled;
            hasLoad = hasLoad || counters[id].quantity == Quantity::GpuLoad;
        }
    }
    require(hasLoad, "The GPU's load was not sampled; record.txt and doctor.txt say why.");
    return fmt::format("{} of {} were sampled; record.txt lists them.", sampled,
                       counted(std::ssize(counters), "counter"));
}

std::string checkMappedMemory(const Report& report) {
    const std::int64_t uses = sumOf(*report.table("allocations"), "launches");
    require(uses > 0, "No launch was tied to the mapped buffer.");
    return counted(uses, "launch", "launches") + " were tied to the mapped buffer.";
}

std::string checkManagedMemory(const Analysis& analysis) {
    const Report report = buildReport(analysis);
    const Table& table = *report.table("unified_memory");
    std::int64_t toGpu = 0;
    std::int64_t toCpu = 0;
    std::string finding;
    if (sumOf(table, "hand_overs") > 0) {
        for (const ProcessMemory& memory : memoryOf(analysis)) {
            toGpu += std::ranges::count(memory.handOvers, HandOver::Direction::ToGpu, &HandOver::direction);
            toCpu += std::ranges::count(memory.handOvers, HandOver::Direction::ToCpu, &HandOver::direction);
        }
        finding =
            fmt::format("{} went to the GPU, and {} back.", counted(toGpu, "hand-over"), formatCount(toCpu));
    } else {
        toGpu = sumOf(table, "host_to_device_bytes");
        toCpu = sumOf(table, "device_to_host_bytes");
        finding = fmt::format("{} passed to the GPU, and {} back.", formatBytes(toGpu), formatBytes(toCpu));
    }
    require(toGpu > 0 && toCpu > 0, finding);
    return finding;
}

std::string checkTegrastatsLog(const Report& report) {
    require(report.counts.samples > 0 && report.complete, "Not all of tegrastats.log could be read.");
    return counted(report.counts.samples, "line") + " were read.";
}

}  // namespace slicescope::self_test
