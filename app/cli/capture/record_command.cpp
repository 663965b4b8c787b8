#include <cstdio>

#include "app/cli/capture/capture.h"
#include "app/cli/command_line.h"
#include "app/cli/commands.h"
#include "collector/recorder/command_run.h"

namespace slicescope {
namespace {

constexpr const char* kRecordExamples =
    "slicescope: record needs a command to run. For example:\n"
    "  slicescope record -- python train.py --epochs 1\n"
    "  slicescope record --run 'python train.py' --run 'python infer.py'\n";

std::vector<Command> commandsOf(const RecordArguments& arguments) {
    std::vector<Command> commands;
    commands.reserve(arguments.shellCommands.size() + 1);
    for (const std::string& line : arguments.shellCommands) {
        commands.push_back(Command::inShell(line));
    }
    if (!arguments.command.empty()) {
        commands.push_back(Command::direct(arguments.command));
    }
    return commands;
}

}  // namespace

int runRecord(const RecordArguments& arguments) {
    const std::vector<Command> commands = commandsOf(arguments);
    if (commands.empty()) {
        std::fputs(kRecordExamples, stderr);
        return kExitUsage;
    }
    if (arguments.output.speaksProtocol) {
        return serveRecord(commands, arguments.capture, arguments.output);
    }
    CaptureSession session(optionsFor(arguments.capture), fileOutputFor(arguments.output));
    CommandRun run(commands, session.options(), session.sink());
    const bool isWritten = finishAndSummarise(session, run.record());
    const int status = run.awaitCommands();
    return status != 0 || isWritten ? status : kExitFailed;
}

}  // namespace slicescope
