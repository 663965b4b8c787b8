// host_scenes SCENE SECONDS: a loop on the stand-in driver, whose host does one known thing between its
// frames. It is built with -O2 and -g, and without frame pointers. Tests find each line by the comment at its
// end.

#include <pty.h>
#include <unistd.h>

#include <chrono>
#include <random>
#include <semaphore>
#include <string>
#include <thread>

#include "tests/doubles/frame_library.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

volatile double sum = 0;

/// It stays out of libraries for long enough to be found in its own code.
[[gnu::always_inline]] inline void computeFor(Clock::duration length) {
    for (const auto end = Clock::now() + length; Clock::now() < end;) {
        for (int step = 0; step < 20'000; ++step) {
            sum = sum + step;  // computes
        }
    }
}

Clock::duration someMilliseconds() {
    static std::mt19937 random(1);
    return std::chrono::microseconds(std::uniform_int_distribution(9000, 21'000)(random));
}

[[gnu::noinline]] void decodeImage() { computeFor(someMilliseconds()); }

[[gnu::noinline]] void rest() {
    std::this_thread::sleep_for(someMilliseconds());  // rests
    sum = 0;
}

/// A terminal stands for a sensor on a serial port, whose rate wanders.
int openSensor() {
    int port = -1;
    int sensor = -1;
    openpty(&sensor, &port, nullptr, nullptr, nullptr);
    std::thread([sensor] {
        while (write(sensor, "\n", 1) == 1) {
            std::this_thread::sleep_for(someMilliseconds());
        }
    }).detach();
    return port;
}

[[gnu::noinline]] void grabFrame() {
    static const int port = openSensor();
    char byte = 0;
    sum = static_cast<double>(read(port, &byte, 1));  // grabs
}

[[gnu::noinline]] void takeFromQueue() {
    static auto& ready = *new std::counting_semaphore<>(0);
    [[maybe_unused]] static const bool isStarted = [] {
        std::thread([] {
            for (;; ready.release()) {
                decodeImage();
            }
        }).detach();
        return true;
    }();
    ready.acquire();  // takes
    sum = 0;
}

[[gnu::noinline]] void infer() {
    frameLaunch(10);    // launches first
    frameLaunch(2000);  // launches second
    frameWait();        // syncs
    sum = 0;
}

}  // namespace

int main(int /*count*/, char** arguments) {
    const std::string scene = arguments[1];
    frameInit();
    for (const auto end = Clock::now() + std::chrono::duration<double>(std::stod(arguments[2]));
         Clock::now() < end && access("stop", F_OK) != 0;) {
        scene == "work"     ? decodeImage()
        : scene == "sleep"  ? rest()
        : scene == "sensor" ? grabFrame()
                            : takeFromQueue();
        infer();
    }
}
