#include "collector/agent/threads.h"

#include <sched.h>

#include <cstring>

namespace slicescope::agent {

void leaveInheritedPlace() {
    // First, or a real-time thread that shares the core would take it from us half-way.
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1) {
        cpu_set_t all;
        std::memset(&all, 0xFF, sizeof all);
        CPU_XOR(&cores, &cores, &all);
        sched_setaffinity(0, sizeof cores, &cores);
    }
    if (const int policy = sched_getscheduler(0); policy == SCHED_FIFO || policy == SCHED_RR) {
        const sched_param none{};
        pthread_setschedparam(pthread_self(), SCHED_OTHER, &none);
    }
}

}  // namespace slicescope::agent
