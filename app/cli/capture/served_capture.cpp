#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "app/cli/capture/capture.h"
#include "app/cli/capture/glimpse.h"
#include "app/cli/capture/live_view.h"
#include "app/cli/capture/output_relay.h"
#include "app/cli/capture/protocol.h"
#include "app/cli/commands.h"
#include "collector/base/command_text.h"
#include "collector/platform/processes.h"
#include "collector/recorder/command_run.h"
#include "collector/recorder/target_choice.h"
#include "collector/remote/job.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;

constexpr int kListPeriodMs = 1000;

Message withTotals(std::string_view type, const CaptureTotals& totals) {
    Message message(type);
    message.add("elapsed_ns", totals.elapsed).add("events", totals.events).add("dropped", totals.dropped);
    return message;
}

/// A recording into a file, which tells the other end how it goes.
CaptureSession servedSession(Protocol& protocol, const CaptureArguments& capture,
                             const OutputArguments& output) {
    CaptureOptions options = optionsFor(capture);
    options.warn = [&protocol](const std::string& line) {
        protocol.send(Message("warning").add("message", line));
    };
    options.onProgress = [&protocol](const std::vector<LiveProcess>& /*live*/) {
        return !protocol.isToldToStop();
    };
    refuseToReplace(output);
    OutputArguments absolute = output;
    absolute.file = std::filesystem::absolute(output.file.empty() ? datedName() : output.file);
    FileOutput file = fileOutputFor(absolute);
    file.existing = output.file.empty() ? ExistingFile::Avoid : file.existing;
    // Shared, because each second's call gets a copy of this function.
    const auto live = std::make_shared<std::string>(output.liveFile);
    const auto report = [&protocol, live](const CaptureTotals& totals, const Trace& trace,
                                          const Table& table) {
        try {
            if (!live->empty()) {
                offerGlimpse(trace, *live);
            }
        } catch (const Error& error) {
            live->clear();
            protocol.send(warningOfNoMoreGlimpses(error));
        }
        protocol.send(withTotals("progress", totals).addJson("processes", jsonOf(table)));
        return true;
    };
    return {options, file, liveTables(0s, report)};
}

/// Throws Error if there is no whole file.
void finishServed(Protocol& protocol, CaptureSession& session, const CaptureOutcome& outcome) {
    if (const std::optional<std::string> failure = session.finishFile(outcome)) {
        throw Error(*failure);
    }
    Message finished = withTotals("finished", session.totals());
    if (const std::optional<remote::Job>& job = remote::Job::ofThisProcess()) {
        // The machine that asked names the file.
        job->deliverDraft();
    } else {
        finished.add("file", session.path().string());
    }
    protocol.send(finished);
}

}  // namespace

int serveRecord(const std::vector<Command>& commands, const CaptureArguments& capture,
                const OutputArguments& output) {
    return Protocol::serve([&](Protocol& protocol) {
        const OutputRelay relay;
        CaptureSession session = servedSession(protocol, capture, output);
        CommandRun run(commands, session.options(), session.sink());
        // No terminal is there from which to end the commands later.
        try {
            finishServed(protocol, session, run.record());
        } catch (...) {
            run.endCommands();
            throw;
        }
        run.endCommands();
        return 0;
    });
}

int serveAttach(const AttachArguments& arguments) {
    return Protocol::serve([&](Protocol& protocol) {
        CaptureSession session = servedSession(protocol, arguments.capture, arguments.output);
        // A second signal must not cost the trace while it is being closed.
        const StopSignals held;
        finishServed(protocol, session, attachTo(arguments.targets, session.options(), session.sink()));
        return 0;
    });
}

int serveProcessList() {
    return Protocol::serve([](Protocol& protocol) {
        do {
            Table table{.columns = {{"pid"}, {"name"}, {"command"}}};
            for (const pid_t pid : findCudaProcesses()) {
                const std::vector<std::string> words = argumentsOf(pid);
                table.rows.push_back(
                    {{std::int64_t{pid}, printable(programName(words)), printable(commandText(words))}});
            }
            protocol.send(Message("processes").addJson("processes", jsonOf(table)));
        } while (!protocol.isToldToStop(kListPeriodMs));
        return 0;
    });
}

}  // namespace slicescope
