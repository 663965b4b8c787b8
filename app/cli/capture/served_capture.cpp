#include "app/cli/capture/served_capture.h"

#include <future>

#include "analysis/model/names.h"
#include "analysis/render/json_writer.h"
#include "app/cli/capture/live_view.h"
#include "app/cli/capture/output_relay.h"
#include "app/cli/capture/protocol.h"
#include "collector/base/command_text.h"
#include "collector/platform/processes.h"
#include "collector/recorder/command_run.h"
#include "collector/recorder/target_choice.h"
#include "collector/remote/job.h"
#include "collector/store/store_writer.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kListPeriodMs = 1000;

std::filesystem::path fileFor(const OutputArguments& output) {
    refuseToReplace(output);
    return std::filesystem::absolute(output.file.empty() ? freeDatedName() : output.file);
}

/// One recording into a file, which tells the other end how it goes.
class ServedCapture {
public:
    ServedCapture(Protocol& protocol, const CaptureArguments& capture, const OutputArguments& output)
        : protocol_(protocol),
          options_(optionsFor(capture)),
          file_(fileFor(output)),
          writer_(file_, output.force ? StoreWriter::Existing::Replace : StoreWriter::Existing::Refuse) {
        options_.warn = [this](const std::string& line) {
            protocol_.send(Message("warning").add("message", line));
        };
        options_.onProgress = [this](const std::vector<LiveProcess>& live) {
            report(live);
            return !protocol_.isToldToStop();
        };
    }

    const CaptureOptions& options() const { return options_; }
    EventSink& sink() { return tee_; }

    /// Throws Error if there is no whole file.
    void finish(const CaptureOutcome& outcome) {
        if (!outcome.storageFailure.empty()) {
            throw Error(outcome.storageFailure);
        }
        if (!outcome.whyEmpty.empty()) {
            throw Error("nothing was recorded: " + outcome.whyEmpty);
        }
        writer_.finish();
        if (reporting_.valid()) {
            reporting_.wait();
        }
        Message finished = withTotals("finished");
        if (const std::optional<remote::Job>& job = remote::Job::ofThisProcess()) {
            // The machine that asked names the file.
            job->deliverDraft();
        } else {
            finished.add("file", file_.string());
        }
        protocol_.send(finished);
    }

private:
    Message withTotals(std::string_view type) {
        std::int64_t dropped = 0;
        for (const Problem& problem : writer_.catalog().problems()) {
            dropped += problem.kind == "dropped_records" ? problem.count : 0;
        }
        return Message(type)
            .add("elapsed_ns", std::chrono::nanoseconds(Clock::now() - startedAt_).count())
            .add("events", tee_.count())
            .add("dropped", dropped);
    }

    /// On a thread of its own, so that neither the analysis nor a slow reader keeps the rings waiting.
    void report(const std::vector<LiveProcess>& live) {
        if (Clock::now() < nextReport_ ||
            (reporting_.valid() && reporting_.wait_for(0s) != std::future_status::ready)) {
            return;
        }
        nextReport_ = std::max(nextReport_ + 1s, Clock::now() + 500ms);
        reporting_ = std::async(std::launch::async, [this, message = withTotals("progress"),
                                                     view = LiveView(recent_.snapshot(), live)]() mutable {
            protocol_.send(message.addJson("processes", jsonLineOf(view.tableOf(view.takeTrace()))));
        });
    }

    Protocol& protocol_;
    CaptureOptions options_;
    const std::filesystem::path file_;
    StoreWriter writer_;
    RecentEvents recent_{LiveView::kStretch, RecentEvents::EndsWith::NewestEvent};
    Tee tee_{writer_, recent_};
    const Clock::time_point startedAt_ = Clock::now();
    Clock::time_point nextReport_ = startedAt_;
    std::future<void> reporting_;
};

}  // namespace

int serveRecord(const std::vector<Command>& commands, const CaptureArguments& capture,
                const OutputArguments& output) {
    return Protocol::serve([&](Protocol& protocol) {
        const OutputRelay relay;
        ServedCapture served(protocol, capture, output);
        CommandRun run(commands, served.options(), served.sink());
        // No terminal is there from which to end the commands later.
        try {
            served.finish(run.record());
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
        ServedCapture served(protocol, arguments.capture, arguments.output);
        served.finish(attachTo(arguments.targets, served.options(), served.sink()));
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
            protocol.send(Message("processes").addJson("processes", jsonLineOf(table)));
        } while (!protocol.isToldToStop(kListPeriodMs));
        return 0;
    });
}

}  // namespace slicescope
