// injector PID LIBRARY ENTRY [STEP]
//
// Prints the pause in microseconds. With STEP, it kills itself after that many ptrace requests to a thread.

#include <sys/types.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "collector/attach/inject.h"
#include "collector/base/error.h"

namespace {

constexpr int seize = 0x4206;
int fatalStep = -1;
int step = 0;

}  // namespace

extern "C" long __real_ptrace(int request, pid_t thread, void* address, void* data);

extern "C" long __wrap_ptrace(int request, pid_t thread, void* address, void* data) {
    const long result = __real_ptrace(request, thread, address, data);
    step = request == seize ? 1 : step + 1;
    if (step == fatalStep) {
        raise(SIGKILL);
    }
    return result;
}

int main(int count, char** words) {
    if (count < 4) {
        return 2;
    }
    fatalStep = count > 4 ? std::stoi(words[4]) : -1;
    try {
        const auto pause = slicescope::attach::inject(std::stoi(words[1]), words[2], words[3]);
        std::printf("%ld\n", static_cast<long>(pause.count() / 1000));
    } catch (const slicescope::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
