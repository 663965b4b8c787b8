#include "collector/recorder/dormant_run.h"

#include "collector/base/child_process.h"
#include "collector/recorder/commands.h"
#include "collector/wire/environment.h"

namespace slicescope {

void execWithDormantAgent(const std::vector<std::string>& arguments, const std::filesystem::path& agent,
                          const std::optional<CuptiChoice>& tracking) {
    wire::Variables environment{{wire::kCudaInjectionVariable, agent}};
    if (tracking) {
        environment.insert(tracking->environment.begin(), tracking->environment.end());
        environment[wire::kJournalVariable] = "1";
    }
    execProgram(arguments, assignmentsOf(environment));
}

}  // namespace slicescope
