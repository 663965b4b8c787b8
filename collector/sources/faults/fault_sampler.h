#pragma once

#include <vector>

#include "collector/base/open_file.h"
#include "collector/events/events.h"
#include "collector/platform/perf_ring.h"

namespace slicescope {

struct PageFault {
    Nanos time = 0;
    std::uint64_t address = 0;
    /// In our pid namespace.
    pid_t thread = 0;
};

/// Has the kernel log every page fault of another process, also of the threads that it starts later.
/// Nothing is added to that process, so its own limits and seccomp filter play no part.
class FaultSampler {
public:
    /// Throws Error, with the cause and the remedy, if that is denied.
    explicit FaultSampler(pid_t process);

    /// Appends those since the last call. Returns how many more the kernel had no room for.
    std::uint64_t read(std::vector<PageFault>& faults);

private:
    struct Record {
        std::uint32_t pid;
        std::uint32_t tid;
        std::uint64_t time;
        std::uint64_t address;
        std::uint64_t event;
    };
    /// One CPU's, shared by all threads.
    struct Log {
        PerfRing ring;
        Record last{};
    };

    void watch(pid_t thread);

    pid_t process_;
    std::size_t descriptorCeiling_;
    std::vector<OpenFile> events_;
    std::vector<Log> logs_;
};

}  // namespace slicescope
