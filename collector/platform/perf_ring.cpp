#include "collector/platform/perf_ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <vector>

#include "collector/base/system_error.h"

namespace slicescope {
namespace {

/// A record may wrap round the ring's end.
void copyFromRing(std::span<const char> ring, std::uint64_t position, void* to, std::size_t bytes) {
    const std::size_t offset = position % ring.size();
    const std::size_t first = std::min(bytes, ring.size() - offset);
    std::copy_n(ring.data(), bytes - first, std::copy_n(ring.data() + offset, first, static_cast<char*>(to)));
}

}  // namespace

OpenFile openPerfEvent(perf_event_attr settings, pid_t thread, int cpu) {
    settings.size = sizeof settings;
    return OpenFile(
        static_cast<int>(syscall(SYS_perf_event_open, &settings, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::size_t descriptorCeiling() {
    constexpr rlim_t kPlenty = 65'536;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kPlenty));
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 4 * 3;
}

perf_event_attr softwareEvent(perf_sw_ids which) {
    perf_event_attr settings{};
    settings.type = PERF_TYPE_SOFTWARE;
    settings.config = which;
    settings.exclude_kernel = 1;
    settings.exclude_hv = 1;
    settings.use_clockid = 1;
    settings.clockid = CLOCK_MONOTONIC;
    return settings;
}

bool PerfRing::hasRecords() const {
    return control_ &&
           std::atomic_ref(control_->data_head).load(std::memory_order_acquire) != control_->data_tail;
}

void PerfRing::add(const OpenFile& event, std::size_t mostBytes, const std::string& contents) {
    if (control_) {
        if (ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, firstEvent_) != 0) {
            throw SystemError("sharing a log of " + contents + " failed", "Try a newer kernel.");
        }
        return;
    }
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    for (std::size_t bytes = mostBytes; bytes >= page; bytes /= 2) {
        void* const memory = mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
        if (memory != MAP_FAILED) {
            firstEvent_ = event.get();
            control_.reset(static_cast<perf_event_mmap_page*>(memory),
                           [mapped = page + bytes](void* start) { munmap(start, mapped); });
            data_ = {static_cast<const char*>(memory) + page, bytes};
            return;
        }
    }
    throw SystemError("mapping a log of " + contents + " failed",
                      "Raise kernel.perf_event_mlock_kb or `ulimit -l`.");
}

std::uint64_t PerfRing::read(const Visitor& visit) {
    if (!control_) {
        return 0;
    }
    const std::uint64_t head = std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
    std::uint64_t lost = 0;
    std::vector<char> body;
    for (std::uint64_t tail = control_->data_tail; tail < head;
         tail += sizeof(perf_event_header) + body.size()) {
        perf_event_header header{};
        copyFromRing(data_, tail, &header, sizeof header);
        body.resize(std::clamp<std::size_t>(header.size, sizeof header, data_.size()) - sizeof header);
        copyFromRing(data_, tail + sizeof header, body.data(), body.size());
        if (std::uint64_t count = 0; header.type == PERF_RECORD_LOST) {
            // It follows the event's id.
            copyFromRing(data_, tail + sizeof header + sizeof(std::uint64_t), &count, sizeof count);
            lost += count;
        } else {
            visit(header, body);
        }
    }
    std::atomic_ref(control_->data_tail).store(head, std::memory_order_release);
    return lost;
}

}  // namespace slicescope
