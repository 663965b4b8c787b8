#include "analysis/io/export/progress_line.h"
#include "app/cli/commands.h"
#include "app/self_test/self_test.h"

namespace slicescope {

std::string freeSelfTestName() { return firstFree("slicescope-self-test.tar.gz"); }

int runSelfTest(const SelfTestArguments& arguments) {
    const Output archive({arguments.output.file, arguments.output.force});
    // For its Ctrl+C, which lets the programs be ended and the scratch folder removed.
    const ProgressLine progress;
    const bool passed = self_test::runAll(archive, arguments.cupti, arguments.managed);
    announce(arguments.output.file);
    return passed ? 0 : kExitFailed;
}

}  // namespace slicescope
