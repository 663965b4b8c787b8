#pragma once

#include <optional>
#include <vector>

#include "collector/events/nanos.h"
#include "collector/platform/perf_ring.h"

namespace slicescope {

struct CpuSwitch {
    enum class Kind { In, Out, Preempted, Exit };

    Nanos time = 0;
    Kind kind = Kind::In;
    std::uint32_t cpu = 0;
    /// Only in the log of a CPU: the thread that gets it at an Out, and that had it at an In. 0 for none.
    pid_t otherPid = 0;
    pid_t otherTid = 0;
};

/// The kernel's record of when threads come onto a CPU and leave it.
class SwitchLog {
public:
    /// These two give nothing if that is denied. No thread inherits an event, so none outlasts the log.
    static std::optional<SwitchLog> ofThread(pid_t thread);
    static std::optional<SwitchLog> ofCpu(std::uint32_t cpu);

    /// Appends those since the last call. Returns how many more the kernel had no room for.
    std::uint64_t read(std::vector<CpuSwitch>& switches);
    bool hasNews() const { return ring_.hasRecords(); }

private:
    static std::optional<SwitchLog> open(pid_t thread, int cpu, std::size_t bytes);

    OpenFile event_;
    PerfRing ring_;
};

}  // namespace slicescope
