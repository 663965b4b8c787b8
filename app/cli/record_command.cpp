#include "app/cli/record_command.h"

#include <fmt/chrono.h>

#include <cstdio>

#include "analysis/model/names.h"
#include "app/cli/command_line.h"
#include "app/cli/output.h"
#include "app/cli/report_command.h"
#include "collector/recorder/recorder.h"
#include "collector/store/store_writer.h"

namespace slicescope {
namespace {

constexpr const char* kExamples =
    "slicescope: record needs a command to run. For example:\n"
    "  slicescope record -- python train.py --epochs 1\n"
    "  slicescope record --run 'python train.py' --run 'python infer.py'\n";

void tell(const std::string& line) { std::fprintf(stderr, "slicescope: %s\n", printable(line).c_str()); }

std::string freshName() {
    const std::string stem = fmt::format("slicescope-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
    std::string name = stem + ".sscope";
    std::error_code ignored;
    for (int attempt = 2; std::filesystem::exists(name, ignored); ++attempt) {
        name = fmt::format("{}-{}.sscope", stem, attempt);
    }
    return name;
}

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
        std::fputs(kExamples, stderr);
        return kExitUsage;
    }
    const std::string file = arguments.output.empty() ? freshName() : arguments.output;
    StoreWriter writer(file,
                       arguments.force ? StoreWriter::Existing::Replace : StoreWriter::Existing::Refuse);
    const RecordOutcome outcome = record({commands, agentBesideExecutable(), arguments.cupti, tell}, writer);
    if (!outcome.whyEmpty.empty()) {
        tell("nothing was recorded: " + outcome.whyEmpty);
        return outcome.status != 0 ? outcome.status : kExitFailed;
    }
    writer.finish();
    tell("wrote " + file);
    Output().write(summaryOf(file));
    return outcome.status;
}

}  // namespace slicescope
