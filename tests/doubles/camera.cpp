// camera [nvtx]: a loop at 30 Hz on the stand-in driver, until a file called `stop` exists. A file named
// after a mishap plants it in the next frame, and is removed.

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "tests/doubles/frame_library.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

volatile int sum = 0;

bool isPlanted(const char* mishap) { return unlink(mishap) == 0; }

[[gnu::noinline]] void lookUpLabels(Clock::duration time) {
    std::this_thread::sleep_for(time);
    sum = 0;
}

[[gnu::noinline]] void reopenSensor(Clock::duration time) {
    std::this_thread::sleep_for(time);
    sum = 1;
}

void infer() {
    frameLaunch(200);
    if (isPlanted("pause")) {
        lookUpLabels(400ms);
    }
    for (int tiles = isPlanted("bigger") ? 400 : 3; tiles > 0; --tiles) {
        frameLaunch(1000);
    }
    frameWait();
}

}  // namespace

int main(int count, char** /*arguments*/) {
    constexpr auto kPeriod = 33'333us;
    frameInit();
    for (auto tick = Clock::now(); access("stop", F_OK) != 0;) {
        while (tick < Clock::now()) {
            tick += kPeriod;
        }
        std::this_thread::sleep_until(tick);
        if (isPlanted("late")) {
            reopenSensor(400ms);
        } else if (isPlanted("hang")) {
            reopenSensor(1h);
        } else if (isPlanted("crash")) {
            std::raise(SIGKILL);
        } else if (isPlanted("fail")) {
            return 3;
        }
        if (count > 1) {
            nvtxRangePushA("frame");
        }
        infer();
        if (count > 1) {
            nvtxRangePop();
        }
    }
}
