#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/utsname.h>

#include "collector/base/error.h"
#include "collector/base/isolated_call.h"
#include "collector/base/system_error.h"
#include "collector/doctor/check.h"
#include "collector/doctor/cuda_checks.h"
#include "collector/platform/agent_file.h"
#include "collector/platform/perf_ring.h"
#include "collector/platform/privilege_remedy.h"
#include "collector/platform/processes.h"
#include "collector/platform/tegra_rights.h"
#include "collector/sources/chip/jetson_gauges.h"
#include "collector/sources/chip/kernel_files.h"
#include "collector/sources/threads/perf_access.h"

namespace slicescope {
namespace {

using enum Check::Status;

void lookForCupti(const std::filesystem::path& named, CudaFindings& found) {
    found.isCuptiNamed = !named.empty();
    if (found.isCuptiNamed) {
        try {
            found.cupti = checkNamedCupti(named, found.driver);
        } catch (const Error& error) {
            found.whyNoCupti = error.what();
        }
    } else if (found.driver) {
        const std::vector<std::string> folders = cuptiFolders();
        found.cupti = findCupti(*found.driver, folders);
        found.whyNoCupti = found.cupti ? "" : explainMissingCupti(*found.driver, folders);
    }
}

CudaFindings examineCuda(const std::filesystem::path& cupti) {
    CudaFindings found{"", geteuid(), findDriver()};
    lookForCupti(cupti, found);
    if (!found.driver) {
        found.whyNoDriver = explainMissingDriver();
        return found;
    }
    found.driverTrial = tryDriver(found.driver->path);
    if (found.cupti && found.driverTrial.start.succeeded() && !found.driverTrial.gpus.empty() &&
        !whyCannotProfileOnTegra(found.driver->version, found.root)) {
        found.cuptiTrial = tryCupti(found.driver->path, found.cupti->path);
    }
    return found;
}

Check checkAgent() {
    const Check check{"agent", "Agent"};
    try {
        return check.with(Ok, agentBesideExecutable());
    } catch (const Error& error) {
        return check.withMessage(Unavailable, error.what());
    }
}

Check checkInjection(const CudaFindings& found) {
    const Check check{"injection", "Injection"};
    if (!found.driverTrial.start.succeeded() || checkAgent().status != Ok) {
        return check.with(Unknown, "Trying it takes a working driver and the agent.");
    }
    const std::optional<bool> isLoaded = tryInjection(found.driver->path, agentBesideExecutable());
    if (!isLoaded) {
        return check.with(Unknown, "The driver did not start with the agent in CUDA_INJECTION64_PATH.");
    }
    if (*isLoaded) {
        return check.with(Ok, "The driver loads the agent when a program starts CUDA.");
    }
    return check.with(Limited,
                      "The driver ignores CUDA_INJECTION64_PATH. So `record` attaches to its programs, which "
                      "takes ptrace and may miss their first work, and `run` has no effect.");
}

bool isInContainer(const std::string& root) { return !containerToolOf(getpid(), root + "/proc").empty(); }

bool hasCapability(int capability, const std::string& root) {
    return (ProcStatus(root + "/proc/self").number("CapEff", 16) >> capability & 1U) != 0;
}

Check checkJetsonSamplers(const Check& check, bool hasNvml, const std::string& root) {
    using enum Quantity;
    const std::initializer_list<std::pair<Quantity, std::string>> kinds{
        {GpuLoad, "GPU load"},     {GpuClock, "GPU clock"}, {EmcLoad, "EMC load"},
        {EmcClock, "EMC clock"},   {Power, "power"},        {Temperature, "temperature"},
        {DlaPowered, "DLA state"}, {DlaClock, "DLA clock"}};
    // Thor gives its GPU's load through NVML alone.
    const bool usesNvml = hasNvml && !tegra::hasNvgpuDriver(root);
    std::map<Quantity, bool> isReadable;
    for (const Gauge& gauge : jetsonGauges(root)) {
        const Quantity quantity = gauge.counter.quantity == TotalPower ? Power : gauge.counter.quantity;
        isReadable[quantity] |= gauge.read || (usesNvml && (quantity == GpuLoad || quantity == GpuClock));
    }
    std::string readable;
    std::string missing;
    for (const auto& [quantity, name] : kinds) {
        if (isReadable.contains(quantity)) {
            std::string& list = isReadable[quantity] ? readable : missing;
            list += (list.empty() ? "" : ", ") + name;
        }
    }
    if (missing.empty()) {
        return check.with(Ok, "Readable: " + readable + ".");
    }
    return check.with(
        readable.empty() ? Unavailable : Limited,
        (readable.empty() ? "" : "Readable: " + readable + ". ") + "Not readable: " + missing + ".",
        isDebugfsClosed(root) ? std::vector{remedyForDebugfs(root)} : std::vector<std::string>());
}

}  // namespace

std::vector<Check> examineMachine(const std::filesystem::path& cupti) {
    const CudaFindings found = examineCuda(cupti);
    const std::string& root = found.root;
    return {checkPlatform(root),
            checkDriver(found),
            checkGpus(found),
            checkCupti(found),
            checkAgent(),
            checkInjection(found),
            checkPrivileges(found),
            checkTracer(found),
            checkPtrace(root),
            checkSwitchRecords(found),
            checkMemoryCounters(found),
            checkPageFaults(tryPageFaultSampling(), root),
            checkThreads(PerfAccess::find()),
            checkSamplers(tryNvml(), root)};
}

bool canRecord(const std::vector<Check>& checks) {
    const std::initializer_list<std::string_view> needed{"driver", "gpus", "cupti", "agent", "privileges"};
    return std::ranges::none_of(checks, [&](const Check& check) {
        return check.status == Unavailable && std::ranges::count(needed, check.id) > 0;
    });
}

Check checkPlatform(const std::string& root) {
    const Check check{"platform", "Platform"};
    const std::string where = isInContainer(root) ? ", in a container." : ".";
    if (!isTegra(root)) {
        utsname kernel{};
        uname(&kernel);
        return check.with(
            Ok, std::string("Linux ") + kernel.release + " on " + kernel.machine + ", not a Jetson" + where);
    }
    const std::string model = boardModel(root);
    const std::string release = l4tRelease(root);
    return check.with(Ok, (model.empty() ? "A Jetson" : model) + " with " +
                              (release.empty() ? "an unknown release of L4T" : release) + where);
}

Check checkPtrace(const std::string& root) {
    constexpr int kNoAttaching = 3;
    const Check check{"ptrace", "Attaching"};
    const std::string dormant = "start the program with `slicescope run -- COMMAND`, which needs no ptrace.";
    const std::int64_t scope = numberIn(root + "/proc/sys/kernel/yama/ptrace_scope").value_or(0);
    if (scope >= kNoAttaching) {
        return check.with(Unavailable, "Yama's ptrace_scope is 3, which forbids ptrace even to root.",
                          {"Instead, " + dormant});
    }
    if (hasCapability(CAP_SYS_PTRACE, root)) {
        return check.with(Ok, "With CAP_SYS_PTRACE, any program can be attached to.");
    }
    const std::string gain = isInContainer(root)
                                 ? "Run as root in a container started with `--cap-add SYS_PTRACE`"
                                 : "Use `sudo slicescope attach`";
    if (scope == 0) {
        return check.with(Limited, "Only this user's programs can be attached to.",
                          {gain + " for the others."});
    }
    return check.with(
        Unavailable,
        "Yama's ptrace_scope is " + std::to_string(scope) + ", so attaching needs CAP_SYS_PTRACE.",
        {gain + ", or " + dormant});
}

int tryPageFaultSampling() {
    // In a child, because a seccomp filter may answer with a signal.
    const ChildValues told = valuesFromChild([](const Tell& tell) {
        perf_event_attr faults{};
        faults.type = PERF_TYPE_SOFTWARE;
        faults.config = PERF_COUNT_SW_PAGE_FAULTS;
        faults.sample_period = 1;
        faults.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        faults.disabled = 1;
        faults.exclude_kernel = 1;
        const int error = openPerfEvent(faults, 0, -1) ? 0 : errno;
        tell("error", std::to_string(error));
    });
    return told.number("error").value_or(EPERM);
}

Check checkPageFaults(int error, const std::string& root) {
    const Check check{"page_faults", "Page faults"};
    if (error == 0) {
        return check.with(Ok, "The kernel samples them with their addresses.");
    }
    const std::string failure = "perf_event_open fails: " + errorText(error) + ".";
    if (error != EACCES && error != EPERM) {
        return check.with(Unavailable, "This kernel does not sample them. " + failure);
    }
    if (isInContainer(root)) {
        return check.with(Unavailable, failure,
                          {"Run as root in a container started with `--cap-add SYS_ADMIN`."});
    }
    const std::int64_t paranoia = numberIn(root + "/proc/sys/kernel/perf_event_paranoid").value_or(0);
    if (paranoia > 2) {
        return check.with(Unavailable,
                          "perf_event_paranoid is " + std::to_string(paranoia) + ", so " + failure,
                          {"Use `sudo`, or run `sudo sysctl kernel.perf_event_paranoid=2`."});
    }
    return check.with(Unavailable, failure,
                      {"Allow that call in this process's seccomp or security policy."});
}

Check checkThreads(const PerfAccess& perf) {
    const Check check{"threads", "Threads"};
    if (!perf.whyNotThreads.empty()) {
        return check.withMessage(Limited,
                                 "States are estimated from /proc, and Python stacks and the stacks of "
                                 "CUDA's calls are recorded. Exact "
                                 "states and the native stacks of running threads take perf events, but " +
                                     perf.whyNotThreads + ".");
    }
    if (!perf.seesWholeCpus) {
        return check.with(Ok,
                          "The kernel logs their switches and copies their stacks. With `sudo`, it would "
                          "also tell who took a "
                          "thread's core, which is now inferred from /proc, and copy the stack of a thread "
                          "that is in the kernel.");
    }
    return check.with(Ok,
                      "The kernel logs their switches, copies their stacks, and tells who took their cores.");
}

Check checkSamplers(const CallOutcome& nvml, const std::string& root) {
    const Check check{"samplers", "Samplers"};
    if (isTegra(root)) {
        return checkJetsonSamplers(check, nvml.succeeded(), root);
    }
    if (nvml.succeeded()) {
        return check.with(Ok, "NVML answers, the source of the GPU's load, clocks and power.");
    }
    return check.with(
        Unavailable, "NVML is the source of the GPU's load, clocks and power, but " + nvml.text + ".",
        {isInContainer(root) ? "Start the container with `-e NVIDIA_DRIVER_CAPABILITIES=compute,utility`."
                             : "It comes with the driver, and works where `nvidia-smi` does."});
}

}  // namespace slicescope
