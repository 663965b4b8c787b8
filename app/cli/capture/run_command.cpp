#include "app/cli/command_line.h"
#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "collector/platform/agent_file.h"
#include "collector/recorder/commands.h"

namespace slicescope {

int runDormant(const RunArguments& arguments) {
    if (arguments.command.empty()) {
        tell("run needs a command. For example: slicescope run -- python infer.py");
        return kExitUsage;
    }
    execWithDormantAgent(arguments.command, agentBesideExecutable(),
                         arguments.tracksMemory ? std::optional(chooseCupti(arguments.cupti)) : std::nullopt);
}

}  // namespace slicescope
