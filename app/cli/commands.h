#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/features/what_if/change.h"
#include "analysis/table/analysis.h"
#include "app/cli/capture/capture.h"
#include "app/cli/result_file.h"
#include "app/cli/trace_arguments.h"
#include "collector/events/events.h"
#include "collector/probe/memory_probe.h"
#include "collector/recorder/attachment.h"

// Each subcommand, with its arguments. Each returns the exit status.
namespace slicescope {

struct AttachArguments {
    Targets targets;
    CaptureArguments capture;
    OutputArguments output;

    bool hasTargets() const { return !targets.words.empty() || targets.all; }
};

int runAttach(const AttachArguments& arguments);

struct RecordArguments {
    /// A program and its arguments.
    std::vector<std::string> command;
    std::vector<std::string> shellCommands;
    CaptureArguments capture;
    OutputArguments output;
};

int runRecord(const RecordArguments& arguments);

struct RunArguments {
    std::vector<std::string> command;
    bool tracksMemory = false;
    std::string cupti;
};

/// `slicescope run`. Returns only if there is no command.
int runDormant(const RunArguments& arguments);

struct TopArguments {
    /// Pids and names; empty for every CUDA process.
    std::vector<std::string> targets;
    bool yes = false;
    std::string format = "text";
    CaptureArguments capture;
};

int runTop(const TopArguments& arguments);

struct CompareArguments {
    std::string base;
    std::vector<std::string> furtherBaselines;
    std::vector<std::string> others;
    /// One of gateMetricNames(), of which the first is the default.
    std::string metric;
    /// As a part of the base.
    std::optional<double> failAbove;
    std::vector<std::string> frames;
    std::optional<Nanos> interval;
    std::string format = "text";
    std::string table;
    std::string output;
    bool force = false;
};

/// The metrics that can get worse.
std::vector<std::string> gateMetricNames();

/// Reads `5%` as 0.05. The sign is required, since a bare 0.05 could mean either.
std::optional<double> parsePercentage(const std::string& text);

int runCompare(const CompareArguments& arguments);

struct DoctorArguments {
    std::string format = "text";
    std::string cupti;
    bool speaksProtocol = false;
};

int runDoctor(const DoctorArguments& arguments);

struct QueryArguments : TraceArguments {
    std::string sql;
    AnalysisOptions analysis;
    std::string format = "text";
};

int runQuery(const QueryArguments& arguments);

struct ExportArguments : TraceArguments {
    /// `perfetto`, `perfetto-proto`, `sscope`, `csv`, `pprof` or `folded`.
    std::string format;
    /// The name of a Weight, or empty.
    std::string weight;
};

int runExport(const ExportArguments& arguments);

struct ProbeArguments {
    probe::Options options;
    bool memory = false;
    /// From probe::kBufferKindNames; all if empty.
    std::vector<std::string> kinds;
    std::string format = "text";
    OutputArguments output;
};

int runProbe(const ProbeArguments& arguments);

struct WorkloadArguments {
    /// From probe::kBufferKindNames.
    std::string memory = "copied";
    /// Unset to run until SIGTERM.
    std::optional<Nanos> duration;
};

/// The CUDA program that the self-test records.
int runWorkload(const WorkloadArguments& arguments);

struct ReportArguments : TraceArguments {
    std::string format = "text";
    std::string table;
    AnalysisOptions analysis;
};

int runReport(const ReportArguments& arguments);

/// The summary and the findings of a whole trace, as text.
std::string summaryOf(const std::filesystem::path& file);

struct WhatIfArguments : TraceArguments {
    what_if::Change change;
    AnalysisOptions analysis;
    std::string format = "text";
};

int runWhatIf(const WhatIfArguments& arguments);

struct SelfTestArguments {
    bool managed = false;
    std::string cupti;
    OutputArguments output;
};

/// The name of a report that was given none.
std::string freeSelfTestName();

int runSelfTest(const SelfTestArguments& arguments);

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitRegression = 3;

/// Runs the command that the arguments name, and returns the exit status. Throws Error if it fails.
int runCommandLine(int argc, char** argv);

}  // namespace slicescope
