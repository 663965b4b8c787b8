#include "collector/sources/threads/perf_access.h"

#include <sched.h>

#include "collector/base/isolated_call.h"
#include "collector/base/system_error.h"
#include "collector/platform/perf_ring.h"
#include "collector/platform/processes.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {
namespace {

int errorOfOpening(bool seesKernel, pid_t thread, int cpu) {
    perf_event_attr settings = softwareEvent(PERF_COUNT_SW_TASK_CLOCK);
    settings.disabled = 1;
    settings.exclude_kernel = seesKernel ? 0 : 1;
    return openPerfEvent(settings, thread, cpu) ? 0 : errno;
}

/// A seccomp filter may answer with a signal, so under one a child tries first.
int errorOnOwnThread() {
    if (ProcStatus("/proc/self").number("Seccomp") == 0) {
        return errorOfOpening(false, 0, -1);
    }
    const ChildValues told = valuesFromChild(
        [](const Tell& tell) { tell("error", std::to_string(errorOfOpening(false, 0, -1))); });
    return told.number("error").value_or(EPERM);
}

}  // namespace

PerfAccess PerfAccess::find() {
    const int error = errorOnOwnThread();
    if (error == 0) {
        return {"", errorOfOpening(true, 0, -1) == 0, errorOfOpening(true, -1, sched_getcpu()) == 0};
    }
    const std::string level = firstLineOf("/proc/sys/kernel/perf_event_paranoid");
    if (error == EACCES && std::atoi(level.c_str()) > 2) {
        return {"kernel.perf_event_paranoid is " + level +
                ". Use `sudo`, or run `sudo sysctl kernel.perf_event_paranoid=2`"};
    }
    return {"perf_event_open fails: " + errorText(error) +
            (error == EPERM || error == EACCES
                 ? ". Allow that call, as `--cap-add PERFMON` does for a container"
                 : ". It takes a kernel with CONFIG_PERF_EVENTS")};
}

}  // namespace slicescope
