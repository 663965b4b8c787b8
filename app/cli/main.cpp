#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "app/cli/commands.h"
#include "app/cli/tell.h"
#include "collector/base/progress.h"
#include "collector/remote/askpass.h"

int main(int argc, char** argv) {
    try {
        if (const std::optional<int> status = slicescope::remote::actAsAskpass(argc, argv)) {
            return *status;
        }
        return slicescope::runCommandLine(argc, argv);
    } catch (const slicescope::Cancelled&) {
        // So that a shell stops its script too.
        std::raise(SIGINT);
    } catch (const std::bad_alloc&) {
        std::fputs("slicescope: out of memory. Use a machine with more, or a shorter trace.\n", stderr);
    } catch (const std::exception& error) {
        slicescope::tell(error.what());
    }
    return slicescope::kExitFailed;
}
