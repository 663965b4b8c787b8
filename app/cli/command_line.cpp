// The only source file of this program that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "analysis/features/registry.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/output.h"
#include "analysis/io/export/progress_line.h"
#include "analysis/io/load/trace_source.h"
#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "app/cli/command_help.h"
#include "app/cli/commands.h"
#include "app/cli/remote/remote_command.h"
#include "app/cli/watch/watch_arguments.h"
#include "app/options/common_options.h"
#include "collector/base/error.h"
#include "collector/remote/daemon.h"

namespace slicescope {
namespace {

/// What all subcommands share.
struct Invocation {
    HostArguments remote;
    int status = 0;

    /// Runs the subcommand here, or on the board that --host names. `output` has a file if there is a result,
    /// or else `defaultName` gives it one.
    void dispatch(OutputArguments& output, std::string (*defaultName)(),
                  const std::function<int()>& runHere) {
        const std::optional<remote::Job>& job = remote::Job::ofThisProcess();
        const bool hasResult = !output.file.empty() || defaultName != nullptr;
        if (remote.host.empty()) {
            status = runHere();
        } else if (job) {
            // The board gets the command line as it was typed, but its -o is for the other machine.
            output.file = hasResult ? job->draft() : "";
            status = runHere();
        } else {
            output.hasDefaultName = hasResult && output.file.empty();
            output.file = output.hasDefaultName ? defaultName() : output.file;
            status = runOnHost(remote, output);
        }
    }
};

CLI::Option* addHostOption(CLI::App& command, std::string& host, const std::string& help) {
    return command.add_option("--host", host, help)
        ->type_name("USER@BOARD")
        ->check([](const std::string& text) {
            return text.empty() || text[0] == '-' ? "give it as you would to ssh, such as nvidia@orin.local."
                                                  : "";
        });
}

void addRemoteOptions(CLI::App& command, HostArguments& arguments) {
    CLI::Option* const host = addHostOption(command, arguments.host, "Do it on that machine, over ssh");
    command.add_flag("--sudo", arguments.sudo, "Run as root there")->needs(host);
    command.add_option("--cwd", arguments.folder, "Run in this folder there (default: the home folder)")
        ->type_name("FOLDER")
        ->needs(host);
    command.add_option("--env", arguments.variables, "Set this variable there; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME=VALUE")
        ->check([](const std::string& text) {
            return text.find('=') == std::string::npos || text[0] == '=' ? "write it as NAME=VALUE." : "";
        })
        ->needs(host);
}

void addFormat(CLI::App& command, std::string& format, const std::vector<std::string>& choices) {
    command.add_option("--format", format, "The output's format (default: text)")
        ->check(CLI::IsMember(choices));
}

void addOutputOptions(CLI::App& command, OutputArguments& output, const std::string& help) {
    command.add_option("-o,--output", output.file, help)->type_name("FILE");
    command.add_flag("--force", output.force, "Overwrite the output file");
}

void addTracingOptions(CLI::App& command, CaptureArguments& arguments) {
    addDuration(command, "--duration", arguments.duration, 1, "Stop after this long; the programs run on");
    command.add_flag("--light", arguments.light,
                     "GPU activity only: no API calls, NVTX or threads, at less cost");
    command
        .add_option("--cpu", arguments.cpu,
                    "Whether a trace gets the states and stacks of threads (default: auto)")
        ->check(CLI::IsMember(std::vector<std::string>(kNames<CpuMode>.begin(), kNames<CpuMode>.end())));
    command
        .add_option("--tracer", arguments.tracer,
                    "cupti measures; hooks estimate, and need no root (default: auto, which takes CUPTI "
                    "where it is safe)")
        ->check(
            CLI::IsMember(std::vector<std::string>(kNames<TracerKind>.begin(), kNames<TracerKind>.end())));
    command
        .add_option("--cupti", arguments.cupti, "Trace with this libcupti, whatever the program has loaded")
        ->type_name("PATH");
    command.add_flag("--no-ctxsw", arguments.noCtxsw, "Leave a Jetson's experimental switch records alone");
}

CLI::Option* addProtocolFlag(CLI::App& command, bool& target) {
    return command.add_flag("--protocol", target, "Talk to a program such as the window, in JSON lines");
}

template <class Bytes>
CLI::Option* addSize(CLI::App& command, const std::string& flag, Bytes& target, const std::string& help) {
    const CLI::Validator isEnough(
        [](const std::string& bytes) {
            return std::stoull(bytes) < (1U << 20U) ? "give at least 1MB, such as 100MB." : "";
        },
        "");
    return command.add_option(flag, target, help)
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(isEnough)
        ->type_name("SIZE");
}

void addSamplePeriod(CLI::App& command, CaptureArguments& capture) {
    addDuration(command, "--sample-period", capture.samplePeriod, 0,
                "Between samples of load, clocks and power (default: 100ms; 0 for none)");
    command.get_option("--sample-period")->check([](const std::string& text) {
        const Nanos period = parseDuration(text).value_or(0);
        return period > 0 && period < 1'000'000 ? "give at least 1ms, or 0 for no samples." : "";
    });
}

void addCaptureOptions(CLI::App& command, CaptureArguments& capture, OutputArguments& output) {
    addOutputOptions(command, output, "The trace (default: slicescope-DATE-TIME.sscope)");
    addDuration(command, "--delay", capture.delay, 0, "Start recording after this long");
    addDuration(command, "--keep-last", output.keepLast, 1,
                "Hold only the latest stretch; save it on SIGUSR1 and at the end");
    addSize(command, "--memory", output.mostKeptBytes, "The most that this stretch may take (default: 1GB)")
        ->needs("--keep-last");
    command.add_flag("--profiler-range", capture.profilerRange,
                     "Record only between cudaProfilerStart and cudaProfilerStop");
    addSamplePeriod(command, capture);
    command
        .add_option("--um", capture.memoryMode,
                    "How to record unified memory (default: auto; off with --light)")
        ->check(
            CLI::IsMember(std::vector<std::string>(kNames<MemoryMode>.begin(), kNames<MemoryMode>.end())));
    addTracingOptions(command, capture);
    CLI::Option* const protocol = addProtocolFlag(command, output.speaksProtocol)->excludes("--keep-last");
    command
        .add_option("--live", output.liveFile,
                    "Write the last seconds to this file, each time that it has been removed")
        ->type_name("FILE")
        ->needs(protocol);
}

/// For a subcommand whose last arguments are a program's.
CLI::App& addRunner(CLI::App& app, const std::string& name, const std::string& description,
                    const std::function<void()>& run) {
    CLI::App& command = *app.add_subcommand(name, description);
    command.footer("Give the program and its arguments last: slicescope " + name +
                   " [OPTIONS] -- COMMAND...");
    command.allow_extras();
    command.callback([&command, name, run] {
        if (!command.remaining().empty()) {
            throw CLI::ValidationError(command.remaining().front(),
                                       name + " has no such option. Put -- before the program to run.");
        }
        run();
    });
    return command;
}

void addRecord(CLI::App& app, RecordArguments& arguments, Invocation& invocation) {
    CLI::App& command = addRunner(app, "record", "Run CUDA programs and trace them", [&] {
        invocation.dispatch(arguments.output, freeDatedName, [&] { return runRecord(arguments); });
    });
    command.add_option("--run", arguments.shellCommands, "A shell command; several run side by side")
        ->allow_extra_args(false)
        ->type_name("'COMMAND'");
    addCaptureOptions(command, arguments.capture, arguments.output);
    addRemoteOptions(command, invocation.remote);
}

void addRun(CLI::App& app, RunArguments& arguments, int& status) {
    CLI::App& command =
        addRunner(app, "run", "Run a program with a dormant agent, for an attach without ptrace",
                  [&] { status = runDormant(arguments); });
    command.add_flag("--track-memory", arguments.tracksMemory,
                     "Follow managed and mapped memory from the start");
    command.add_option("--cupti", arguments.cupti, "The libcupti for every attach with --tracer cupti")
        ->type_name("PATH");
}

void addDrainOption(CLI::App& command, CaptureArguments& arguments) {
    command.add_flag(
        "--no-drain-check", arguments.noDrainCheck,
        "With CUPTI, do not look for a kernel that never ends; for programs that keep capturing graphs");
}

void addAttach(CLI::App& app, AttachArguments& arguments, Invocation& invocation) {
    CLI::App& command = *app.add_subcommand("attach", "Trace CUDA programs that are already running");
    CLI::Option* const targets =
        command.add_option("target", arguments.targets.words, "A process, or its program or script")
            ->type_name("PID|NAME");
    command.add_flag("--all", arguments.targets.all, "Every process that uses CUDA")->excludes(targets);
    command.add_flag("--wait", arguments.targets.waits, "Wait for the targets to appear");
    addCaptureOptions(command, arguments.capture, arguments.output);
    addDrainOption(command, arguments.capture);
    addRemoteOptions(command, invocation.remote);
    command.callback([&] {
        invocation.dispatch(arguments.output, arguments.hasTargets() ? freeDatedName : nullptr,
                            [&] { return runAttach(arguments); });
    });
}

void addTop(CLI::App& app, TopArguments& arguments, Invocation& invocation) {
    CLI::App& command = *app.add_subcommand("top", "Show each process's use of the GPU, once a second");
    command.add_option("target", arguments.targets, "A process, or its program or script (default: all)")
        ->type_name("PID|NAME");
    command.add_flag("-y,--yes", arguments.yes, "Load the agent without asking, also into later processes");
    addFormat(command, arguments.format, {"text", "json"});
    addTracingOptions(command, arguments.capture);
    addDrainOption(command, arguments.capture);
    addRemoteOptions(command, invocation.remote);
    command.callback([&] {
        OutputArguments none;
        invocation.dispatch(none, nullptr, [&] { return runTop(arguments); });
    });
}

void addWatch(CLI::App& app, WatchArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("watch", "Stay attached, save each slow frame with its cause, and serve metrics");
    CLI::Option* const targets =
        command
            .add_option("target", arguments.targets,
                        "A process, or a program or script to follow across restarts")
            ->type_name("PID|NAME");
    command.add_flag("--all", arguments.all, "Every process that uses CUDA, now or later")->excludes(targets);
    addDeadlines(command, arguments.analysis, "Save when a frame takes longer");
    addFrames(command, arguments.analysis.frames);
    addDuration(command, "--stall", arguments.stall, 0,
                "Save when a program does no GPU work for this long (default: three periods of a regular "
                "loop; 0 for never)");
    CLI::Option* const folder =
        command.add_option("--dir", arguments.folder, "Save traces and their reports here")
            ->type_name("FOLDER");
    addDuration(command, "--before", arguments.before, 0,
                "How much to save from before an incident (default: 5s)");
    addDuration(command, "--after", arguments.after, 0, "And from after it (default: 1s)");
    command
        .add_option("--max-saves", arguments.mostSaves,
                    "The most saves in an hour, for each reason (default: 20)")
        ->check(CLI::Range(1, 3600).description(""))
        ->type_name("N")
        ->needs(folder);
    addSize(command, "--max-disk", arguments.mostDiskBytes,
            "Beyond this, delete the oldest saves (default: 1GB)")
        ->needs(folder);
    addSize(command, "--memory", arguments.mostMemoryBytes,
            "The most that the last seconds may take (default: 48MB)");
    command
        .add_option("--listen", arguments.listen,
                    "Serve metrics for Prometheus; a bare port is on loopback alone")
        ->type_name("[ADDRESS:]PORT");
    command
        .add_option("--metrics-file", arguments.metricsFile,
                    "Keep the metrics in this file, for node_exporter")
        ->type_name("FILE");
    addSamplePeriod(command, arguments.capture);
    addTracingOptions(command, arguments.capture);
    addDrainOption(command, arguments.capture);
    command.callback([&] {
        if ((arguments.targets.empty() && !arguments.all) ||
            (arguments.folder.empty() && arguments.listen.empty() && arguments.metricsFile.empty())) {
            throw CLI::ValidationError(
                "watch needs a pid, a name or --all, and one of --dir, --listen and --metrics-file. For "
                "example: "
                "slicescope watch camera.py --deadline 33ms --dir slow-frames");
        }
        status = runWatch(arguments);
    });
}

/// Returns the option of the files.
CLI::Option* addFileOptions(CLI::App& command, TraceArguments& arguments) {
    CLI::Option* const files = addInputOptions(command, arguments.files, arguments.offsets)->required();
    addInterval(command, arguments.interval);
    command.add_option("-o,--output", arguments.output, "Write to this file")->type_name("FILE");
    command.add_flag("--force", arguments.force, "Overwrite the output file");
    return files;
}

void addTraceOptions(CLI::App& command, TraceArguments& arguments) {
    addFileOptions(command, arguments);
    addRangeOptions(command, arguments.from, arguments.to);
    addPids(command, arguments.pids);
}

void checkTraceArguments(TraceArguments& arguments) {
    checkRange(arguments.from, arguments.to);
    try {
        arguments.sources = sourcesOf(arguments.files, arguments.offsets, arguments.interval);
    } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
    }
}

void addExport(CLI::App& app, ExportArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("export", "Write a trace's events, or part of them, in another format");
    addTraceOptions(command, arguments);
    command.get_option("--output")->required();
    command
        .add_option("--format", arguments.format,
                    "Perfetto's JSON or its protobuf, a Slicescope trace, a row for each event, or stacks "
                    "for pprof or as folded text")
        ->required()
        ->check(CLI::IsMember({"perfetto", "perfetto-proto", "sscope", "csv", "pprof", "folded"}));
    command
        .add_option("--weight", arguments.weight,
                    "For stacks: CPU time, GPU time launched, or GPU idle time caused (default: cpu)")
        ->check(CLI::IsMember(std::vector<std::string>(kNames<Weight>.begin(), kNames<Weight>.end())));
    command.callback([&] {
        if (!arguments.weight.empty() && arguments.format != "pprof" && arguments.format != "folded") {
            throw CLI::ValidationError("--weight", "only stacks have one. Use --format pprof or folded.");
        }
        checkTraceArguments(arguments);
        const ProgressLine progress;
        status = runExport(arguments);
    });
}

void addReport(CLI::App& app, ReportArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("report", "Say who had the GPU in a trace, why it waited, and what memory cost");
    addTraceOptions(command, arguments);
    addFormat(command, arguments.format, {"text", "json", "csv", "html"});
    addTableOption(command, arguments.table,
                   "Print this table alone, with all its rows (CSV's default: kernels)");
    addAnalysisOptions(command, arguments.analysis);
    command.callback([&] {
        checkTraceArguments(arguments);
        checkTableAndFormat(arguments.table, arguments.format);
        const ProgressLine progress;
        status = runReport(arguments);
    });
}

void addQuery(CLI::App& app, QueryArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("query", "Run SQL on a trace's events and on the tables of its report");
    addFileOptions(command, arguments)
        ->description("Traces or logs, as for report, and then one SELECT statement in quotes");
    addFormat(command, arguments.format, {"text", "json", "csv"});
    addAnalysisOptions(command, arguments.analysis);
    command.callback([&] {
        if (arguments.files.size() < 2) {
            throw CLI::ValidationError(
                "give a file and then the SQL, such as: slicescope query run.sscope "
                "'SELECT count(*) FROM kernels'");
        }
        arguments.sql = arguments.files.back();
        arguments.files.pop_back();
        checkTraceArguments(arguments);
        const ProgressLine progress;
        status = runQuery(arguments);
    });
}

void addChangeOptions(CLI::App& command, what_if::Change& change) {
    const auto addScaling = [&](const char* flag, std::vector<what_if::NamedFactor>& target,
                                const char* help) {
        const auto read = [flag, &target](const std::vector<std::string>& texts) {
            for (const std::string& text : texts) {
                const auto parsed = what_if::parseNamedFactor(text);
                if (!parsed) {
                    throw CLI::ValidationError(
                        flag, printable(text) +
                                  " is not NAME=FACTOR, with a factor from 0 to 1000, such as detect=0.5");
                }
                target.push_back(*parsed);
            }
        };
        command.add_option_function<std::vector<std::string>>(flag, read, help)
            ->allow_extra_args(false)
            ->type_name("NAME=FACTOR");
    };
    addScaling("--kernel", change.kernels,
               "Multiply the time of each kernel whose name contains NAME; 0 removes it with its launch");
    addScaling(
        "--range", change.ranges,
        "The same for a range, layer or operator: the host's time in it, and the work that it launches");
    addScaling("--function", change.functions,
               "The same for the host's time in a function, with all that it calls");
    command.add_flag("--graph", change.graph, "Launch each run of kernels and copies as one CUDA graph");
    command.add_flag("--pin", change.pin,
                     "Copy from pinned memory without waiting, or on an integrated GPU, do not copy");
    command
        .add_option("--drop-sync", change.syncs,
                    "Do not wait in this call, or in those of this range, function or FILE:LINE")
        ->allow_extra_args(false)
        ->type_name("NAME");
    command.add_flag("--alone", change.alone, "Give each process the GPU to itself");
    command.add_option("--without", change.without, "Take this process away: a pid, a name, or untraced")
        ->allow_extra_args(false)
        ->type_name("PROCESS");
    addDuration(command, "--time-slice", change.slice, 10'000, "Give every process a slice of this length");
}

void addWhatIf(CLI::App& app, WhatIfArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("what-if", "Predict what a change would gain, or with none, rank the changes");
    addTraceOptions(command, arguments);
    addChangeOptions(command, arguments.change);
    addFormat(command, arguments.format, {"text", "json", "csv"});
    addAnalysisOptions(command, arguments.analysis);
    command.callback([&] {
        checkTraceArguments(arguments);
        const ProgressLine progress;
        status = runWhatIf(arguments);
    });
}

void addCompare(CLI::App& app, CompareArguments& arguments, int& status) {
    CLI::App& command = *app.add_subcommand("compare", "Set runs side by side, and say what really changed");
    command.add_option("base", arguments.base, "The run to compare with: any file that report reads")
        ->required()
        ->type_name("FILE");
    command.add_option("other", arguments.others, "Each is compared with the base")
        ->required()
        ->type_name("FILE");
    command
        .add_option("--baseline", arguments.furtherBaselines,
                    "A further run like the base, to show the noise")
        ->allow_extra_args(false)
        ->type_name("FILE");
    const auto setLimit = [&arguments](const std::string& text) {
        arguments.failAbove = parsePercentage(text);
        if (!arguments.failAbove) {
            throw CLI::ValidationError("--fail-above",
                                       "'" + text + "' is no percentage. Give one such as 5%.");
        }
    };
    command
        .add_option_function<std::string>(
            "--fail-above", setLimit, "Exit with 3 if the metric is worse by more than this and the noise")
        ->type_name("N%");
    command
        .add_option("--metric", arguments.metric,
                    "What to judge (default: auto, which is the period, or if paced, latency and drops)")
        ->check(CLI::IsMember(gateMetricNames()));
    addFrames(command, arguments.frames);
    addInterval(command, arguments.interval);
    addFormat(command, arguments.format, {"text", "json", "csv", "html"});
    command
        .add_option("--table", arguments.table,
                    "Print this table alone, with all its rows (CSV's default: frames)")
        ->check(CLI::IsMember(
            {"frames", "chip", "kernels", "layers", "ranges", "calls", "runs", "problems", "gate"}));
    command.add_option("-o,--output", arguments.output, "Write to this file")->type_name("FILE");
    command.add_flag("--force", arguments.force, "Overwrite the output file");
    command.callback([&] {
        if (arguments.table == "gate" && !arguments.failAbove) {
            throw CLI::ValidationError("--table", "there is a gate only with --fail-above.");
        }
        if (!arguments.table.empty() && arguments.format == "html") {
            throw CLI::ValidationError("--table", "a comparison's page has every table. Leave it out.");
        }
        const ProgressLine progress;
        status = runCompare(arguments);
    });
}

CLI::Validator isBufferKind() {
    return CLI::IsMember(
        std::vector<std::string>(probe::kBufferKindNames.begin(), probe::kBufferKindNames.end()));
}

void addProbe(CLI::App& app, ProbeArguments& arguments, Invocation& invocation) {
    CLI::App& command = *app.add_subcommand("probe", "Measure this GPU's time slice, or its kinds of memory");
    command.add_option("--device", arguments.options.device, "The GPU, as CUDA numbers them (default: 0)")
        ->type_name("N");
    CLI::Option* const memory =
        command.add_flag("--memory", arguments.memory, "Time its kinds of memory by size instead");
    command.add_option("--kinds", arguments.kinds, "Only these kinds of memory, with commas between them")
        ->delimiter(',')
        ->check(isBufferKind())
        ->needs(memory)
        ->type_name("LIST");
    command
        .add_flag("--short-blocks", arguments.options.shortBlocks,
                  "Run many short blocks, as on a GPU that preempts only between blocks")
        ->excludes(memory);
    addFormat(command, arguments.format, {"text", "json"});
    addOutputOptions(command, arguments.output, "Also save the trace");
    addRemoteOptions(command, invocation.remote);
    command.callback(
        [&] { invocation.dispatch(arguments.output, nullptr, [&] { return runProbe(arguments); }); });
}

void addDoctor(CLI::App& app, DoctorArguments& arguments, Invocation& invocation) {
    CLI::App& command =
        *app.add_subcommand("doctor", "Say what can be recorded here, and how to fix the rest");
    addFormat(command, arguments.format, {"text", "json"});
    command.add_option("--cupti", arguments.cupti, "Try this libcupti")->type_name("PATH");
    addProtocolFlag(command, arguments.speaksProtocol)->excludes("--format");
    addRemoteOptions(command, invocation.remote);
    command.callback([&] {
        OutputArguments none{.speaksProtocol = arguments.speaksProtocol};
        invocation.dispatch(none, nullptr, [&] { return runDoctor(arguments); });
    });
}

void addSelfTest(CLI::App& app, SelfTestArguments& arguments, Invocation& invocation) {
    CLI::App& command =
        *app.add_subcommand("self-test", "Try every way of recording on this GPU, and pack a report");
    command.add_flag("--managed", arguments.managed, "Also try managed memory");
    command.add_option("--cupti", arguments.cupti, "Use this libcupti")->type_name("PATH");
    addOutputOptions(command, arguments.output, "The report (default: slicescope-self-test.tar.gz)");
    addRemoteOptions(command, invocation.remote);
    command.callback([&] {
        if (arguments.output.file.empty()) {
            arguments.output.file = freeSelfTestName();
        }
        invocation.dispatch(arguments.output, nullptr, [&] { return runSelfTest(arguments); });
    });
}

void addFetch(CLI::App& app, FetchArguments& arguments, int& status) {
    CLI::App& command =
        *app.add_subcommand("fetch", "Rejoin a recording whose link dropped, and bring its trace");
    command.add_option("recording", arguments.job, "Which one, if several wait")->type_name("NAME");
    addHostOption(command, arguments.host, "Where it runs or waits")->required();
    command.add_flag("--stop", arguments.stops, "Stop it, as Ctrl+C would, rather than wait for its end");
    addOutputOptions(command, arguments.output,
                     "The trace (default: the name that it was given, in this folder)");
    command.callback([&] { status = runFetch(arguments); });
}

struct InternalArguments {
    std::string jobFolder;
    WorkloadArguments workload;
};

/// Slicescope and its build run these. They are left out of --help, and may change.
void addInternalCommands(CLI::App& app, InternalArguments& arguments, int& status) {
    const auto add = [&](const char* name, const char* purpose) {
        return app.add_subcommand(name, purpose)->group("");
    };
    add(remote::kServeCommand, "Be the board's end of a link")->callback(remote::serve);

    CLI::App& daemon = *add(remote::kDaemonCommand, "Run a job apart from any link");
    daemon.add_option("folder", arguments.jobFolder)->required();
    daemon.callback([&] { remote::runDaemon(remote::Job(arguments.jobFolder)); });

    CLI::App& workload = *add("workload", "Keep the GPU busy, for the self-test to record");
    workload.add_option("--memory", arguments.workload.memory)->check(isBufferKind());
    addDuration(workload, "--duration", arguments.workload.duration, 1, "End after this long");
    workload.callback([&] { status = runWorkload(arguments.workload); });

    CLI::App& reference = *add("reference", "Print the command reference");
    const CLI::Option* man = reference.add_flag("--man")->description("As a man page");
    const CLI::Option* tables =
        reference.add_flag("--tables")->description("That of a report's tables instead");
    const CLI::Option* schema = reference.add_flag("--schema")->description("A report's JSON schema instead");
    reference.callback([&app, man, tables, schema] {
        Output().write(*tables   ? tablesPage()
                       : *schema ? reportSchema()
                                 : (*man ? manPageOf : markdownOf)(helpOf(app)));
    });
}

}  // namespace

int runCommandLine(int argc, char** argv) {
    CLI::App app("Slicescope records CUDA programs and tells how they shared the GPU.", "slicescope");
    app.set_version_flag("--version", "slicescope " SLICESCOPE_VERSION);
    app.require_subcommand(0, 1);
    // The message may quote a file's name. Subcommands inherit this.
    app.failure_message([](const CLI::App* /*command*/, const CLI::Error& error) {
        return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    Invocation invocation;
    invocation.remote.typed.assign(argv + 1, argv + argc);
    int& status = invocation.status;
    RecordArguments record;
    addRecord(app, record, invocation);
    AttachArguments attaching;
    addAttach(app, attaching, invocation);
    RunArguments running;
    addRun(app, running, status);
    TopArguments top;
    addTop(app, top, invocation);
    WatchArguments watching;
    addWatch(app, watching, status);
    ReportArguments report;
    addReport(app, report, status);
    QueryArguments querying;
    addQuery(app, querying, status);
    ExportArguments exporting;
    addExport(app, exporting, status);
    CompareArguments comparing;
    WhatIfArguments supposing;
    addWhatIf(app, supposing, status);
    addCompare(app, comparing, status);
    ProbeArguments probing;
    addProbe(app, probing, invocation);
    DoctorArguments doctor;
    addDoctor(app, doctor, invocation);
    SelfTestArguments selfTest;
    addSelfTest(app, selfTest, invocation);
    FetchArguments fetching;
    addFetch(app, fetching, status);
    InternalArguments internal;
    addInternalCommands(app, internal, status);
    // CLI11 would take a program's `report` for our subcommand, and its `[a,b]` for a list.
    if (argc > 1 && (argv[1] == std::string_view("record") || argv[1] == std::string_view("run"))) {
        char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
        record.command.assign(std::min(dashes + 1, argv + argc), argv + argc);
        running.command = record.command;
        argc = static_cast<int>(dashes - argv);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kExitUsage;
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return kExitUsage;
    }
    return status;
}

}  // namespace slicescope
