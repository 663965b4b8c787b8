#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "collector/base/open_file.h"

namespace slicescope {

/// A thread of 0 is the caller, and a CPU of -1 is any. If it is not open, errno says why.
OpenFile openPerfEvent(perf_event_attr settings, pid_t thread, int cpu);

/// Perf events should leave descriptors with higher numbers to the trace and to agents. It raises the limit,
/// so commands must have been started.
std::size_t descriptorCeiling();

/// A software event that sees only user code, as an ordinary user's must, with times on our clock.
perf_event_attr softwareEvent(perf_sw_ids which);

/// The buffer in which the kernel logs the records of the perf events of one CPU, or of one thread.
class PerfRing {
public:
    /// Takes a record's header, and what follows it, which lasts as long as the call.
    using Visitor = std::function<void(const perf_event_header& header, std::span<const char> body)>;

    /// The event must stay open. The first maps the ring: that many bytes, a power of two, or as many as
    /// may be locked. Throws SystemError, which names the `contents`.
    void add(const OpenFile& event, std::size_t mostBytes, const std::string& contents);
    /// Visits the records since the last call. Returns how many more the kernel had no room for.
    std::uint64_t read(const Visitor& visit);
    bool hasRecords() const;
    std::size_t bytes() const { return data_.size(); }

private:
    int firstEvent_ = -1;
    std::shared_ptr<perf_event_mmap_page> control_;
    std::span<const char> data_;
};

}  // namespace slicescope
