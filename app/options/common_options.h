#pragma once

#include <CLI/CLI.hpp>

#include "analysis/features/registry.h"
#include "analysis/io/export/report_file.h"
#include "analysis/io/load/trace_source.h"
#include "analysis/table/analysis.h"
#include "collector/base/error.h"

// The options that the command line and the window share. A header, so that each compiles CLI11 only once.
namespace slicescope {

inline void addDuration(CLI::App& command, const std::string& flag, std::optional<Nanos>& target, Nanos least,
                        const std::string& help) {
    const auto store = [&target, flag, least](const std::string& text) {
        try {
            target = requireDuration(text, least);
        } catch (const Error& error) {
            throw CLI::ValidationError(flag, error.what());
        }
    };
    command.add_option_function<std::string>(flag, store, help)->type_name("TIME");
}

/// Returns the option of the files.
inline CLI::Option* addInputOptions(CLI::App& command, std::vector<std::string>& files,
                                    std::vector<std::string>& offsets) {
    CLI::Option* const named =
        command
            .add_option(
                "file", files,
                "A .sscope trace, a file of Nsight Systems, nvprof or PyTorch, or a log of tegrastats or "
                "trtexec. Several form one trace")

            ->type_name("FILE");
    command.add_option("--offset", offsets, "Start this file that long after the trace's start")
        ->allow_extra_args(false)
        ->type_name("FILE=TIME");
    return named;
}

inline void addInterval(CLI::App& command, std::optional<Nanos>& interval) {
    addDuration(command, "--interval", interval, 1,
                "Between the lines of a tegrastats log with no timestamps (default: 1s)");
}

inline void addRangeOptions(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to) {
    addDuration(command, "--from", from, 0, "Leave out what comes earlier, from the trace's start");
    addDuration(command, "--to", to, 1, "Leave out what comes later");
}

inline void checkRange(std::optional<Nanos> from, std::optional<Nanos> to) {
    if (from && to && *from >= *to) {
        throw CLI::ValidationError("--to", "it must be later than --from.");
    }
}

inline void addPids(CLI::App& command, std::vector<std::int64_t>& pids) {
    command.add_option("--pid", pids, "Only this process; may be repeated")
        ->allow_extra_args(false)
        ->type_name("N");
}

inline void addTableOption(CLI::App& command, std::string& table, const std::string& help) {
    std::vector<std::string> tables = allTableNames();
    tables.emplace_back(kEventsTable);
    command.add_option("--table", table, help)->check(CLI::IsMember(tables));
}

inline void checkTableAndFormat(const std::string& table, const std::string& format) {
    if (table == kEventsTable && format != "csv") {
        throw CLI::ValidationError("--table", "the events come only as CSV. Add --format csv.");
    }
}

inline void addFrames(CLI::App& command, std::vector<std::string>& frames) {
    command
        .add_option(
            "--frame", frames,
            "The NVTX range, or part of a kernel's name, that marks each frame; for all processes, or one")
        ->allow_extra_args(false)
        ->type_name("[PROCESS=]NAME");
}

inline void addDeadlines(CLI::App& command, AnalysisOptions& analysis, const std::string& purpose) {
    const auto store = [&analysis](const std::vector<std::string>& texts) {
        try {
            for (const std::string& text : texts) {
                const auto [time, process] = requireDeadline(text);
                analysis.deadlines.push_back({time, process});
            }
        } catch (const Error& error) {
            throw CLI::ValidationError("--deadline", error.what());
        }
    };
    command
        .add_option_function<std::vector<std::string>>("--deadline", store,
                                                       purpose + "; for all processes, or one by name or pid")
        ->allow_extra_args(false)
        ->type_name("[PROCESS=]TIME");
}

inline void addAnalysisOptions(CLI::App& command, AnalysisOptions& analysis) {
    addDuration(command, "--slice", analysis.slice, 1,
                "A time slice that you know, used where none is measured");
    addFrames(command, analysis.frames);
    addDeadlines(command, analysis, "Count and list frames that take longer");
    addDuration(command, "--coherency-cost", analysis.coherencyCost, 1,
                "The time per MiB that managed memory adds to a launch, from probe --memory");
}

}  // namespace slicescope
