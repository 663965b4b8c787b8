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

/// The buffer in which the kernel logs the records of one CPU's perf events.
class PerfRing {
public:
    /// Takes a record's PERF_RECORD_ type, and what follows its header, which lasts as long as the call.
    using Visitor = std::function<void(std::uint32_t type, std::span<const char> body)>;

    /// The event must stay open. The first maps the ring: that many bytes, a power of two, or as many as
    /// may be locked. Throws SystemError, which names the `contents`.
    void add(const OpenFile& event, std::size_t mostBytes, const std::string& contents);
    /// Visits the records since the last call. Returns how many more the kernel had no room for.
    std::uint64_t read(const Visitor& visit);

private:
    int firstEvent_ = -1;
    std::shared_ptr<perf_event_mmap_page> control_;
    std::span<const char> data_;
};

}  // namespace slicescope
