#include <fmt/chrono.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "app/cli/capture/live_view.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "collector/base/error.h"
#include "collector/events/facts.h"
#include "collector/recorder/attachment.h"
#include "collector/recorder/recording.h"
#include "collector/recorder/target_choice.h"

namespace slicescope {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* kClearScreen = "\x1b[H\x1b[J";

bool userAgrees(const std::vector<pid_t>& pids) {
    std::cerr << "top loads Slicescope's agent into:\n";
    for (const pid_t pid : pids) {
        std::cerr << "  " << printable(labelOf(pid)) << '\n';
    }
    std::cerr << "Each pauses briefly, and its launches take a little longer until top ends.\nGo on? [y/N] ";
    std::string reply;
    if (!std::getline(std::cin, reply)) {
        std::cerr << '\n';
    }
    return reply.starts_with('y') || reply.starts_with('Y');
}

/// Only what the user has agreed to. Empty if that is nothing.
std::optional<Targets> chooseTargets(const TopArguments& arguments) {
    if (arguments.yes) {
        const bool all = arguments.targets.empty();
        return Targets{arguments.targets, all, all, all};
    }
    std::vector<pid_t> pids = arguments.targets.empty() ? findCudaProcesses() : std::vector<pid_t>();
    std::ranges::transform(arguments.targets, std::back_inserter(pids), requireTarget);
    if (pids.empty()) {
        throw Error(explainNoCudaProcess() + ", or pass --yes to take each as it appears.");
    }
    if (!userAgrees(pids)) {
        return std::nullopt;
    }
    Targets targets;
    for (const pid_t pid : pids) {
        targets.words.push_back(std::to_string(pid));
    }
    return targets;
}

std::string screenOf(const Trace& trace, Table table) {
    table.title += fmt::format(", at {:%H:%M:%S}", fmt::localtime(std::time(nullptr)));
    std::string text = textOf(table, 0);
    std::string others = trace.catalog().fact(facts::kOtherGpuUsers);
    std::ranges::replace(others, '\n', ';');
    text += wrapped(printable(others), "Seen on the GPU, and not traced: ");
    // On a terminal, the warnings have been wiped.
    const bool isTerminal = isatty(STDOUT_FILENO) != 0;
    for (const Problem& problem : trace.catalog().problems()) {
        if (isTerminal && problem.kind != "late_attach" && problem.kind != "truncated" &&
            problem.kind != "cut_short") {
            text += wrapped(printable(problem.message), "Warning: ");
        }
    }
    return isTerminal ? kClearScreen + text : text + '\n';
}

/// Ends the recording once nobody reads the output.
LiveOutput screenFor(const TopArguments& arguments) {
    return liveTables(1s, [isJson = arguments.format == "json"](const CaptureTotals& /*totals*/,
                                                                const Trace& trace, const Table& table) {
        return static_cast<bool>(std::cout << (isJson ? jsonLineOf(table) : screenOf(trace, table))
                                           << std::flush);
    });
}

/// Loads nothing into any process. Returns false if the ctxsw device does not work, or has stopped working.
bool showSwitches(const TopArguments& arguments, const CaptureOptions& options) {
    CaptureSession session(options, std::nullopt, screenFor(arguments));
    Recording recording(session.options(), session.sink());
    if (recording.readsSwitches()) {
        recording.serveUntil([&] { return recording.mustEnd() || !recording.readsSwitches(); },
                             options.duration ? Clock::now() + *options.duration : Clock::time_point::max());
    } else if (const auto ctxsw = session.sink().catalog().fact(facts::kCtxsw)) {
        tell("the ctxsw device would show every process with nothing loaded, but is not used. " +
             ctxsw->whyNot);
    }
    return recording.readsSwitches();
}

}  // namespace

int runTop(const TopArguments& arguments) {
    // After `top | head`, the targets are to be detached in good order.
    std::signal(SIGPIPE, SIG_IGN);
    CaptureOptions options = optionsFor(arguments.capture);
    options.chip.isLive = true;
    // Its table has nothing of threads.
    options.recordsThreads = false;
    if (arguments.targets.empty() && !arguments.yes && options.chip.usesCtxsw) {
        if (showSwitches(arguments, options)) {
            return 0;
        }
        options.chip.usesCtxsw = false;
    }
    const std::optional<Targets> targets = chooseTargets(arguments);
    if (!targets) {
        tell("nothing was loaded. Answer y, or pass --yes.");
        return kExitFailed;
    }
    bool sawAny = false;
    options.memoryMode = MemoryMode::Off;
    options.onProgress = [&](const std::vector<LiveProcess>& live) {
        sawAny |= !live.empty();
        return true;
    };
    CaptureSession session(options, std::nullopt, screenFor(arguments));
    const CaptureOutcome outcome = attachTo(*targets, session.options(), session.sink());
    if (!sawAny) {
        tell("nothing was traced: " + outcome.whyEmpty);
    }
    return sawAny ? 0 : kExitFailed;
}

}  // namespace slicescope
