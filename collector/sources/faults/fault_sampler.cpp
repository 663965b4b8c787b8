#include "collector/sources/faults/fault_sampler.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <ctime>
#include <set>

#include "collector/base/error.h"
#include "collector/platform/processes.h"

namespace slicescope {
namespace {

constexpr std::size_t kMaxEvents = 4096;
/// What the kernel lets a user lock for each CPU by default.
constexpr std::size_t kLogBytes = std::size_t{512} << 10;
constexpr std::size_t kAllLogsBytes = std::size_t{16} << 20;
constexpr int kMaxListings = 4;

std::size_t pageBytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// Descriptors with higher numbers are left to the trace and to other agents. Commands have been started
/// by now, so none inherits the raised limit.
std::size_t descriptorCeiling() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 16 * kMaxEvents));
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 4 * 3;
}

/// An inherited event can be mapped only if it is bound to one CPU.
OpenFile openEvent(pid_t thread, std::size_t cpu) {
    perf_event_attr settings{};
    settings.type = PERF_TYPE_SOFTWARE;
    settings.size = sizeof settings;
    settings.config = PERF_COUNT_SW_PAGE_FAULTS;
    settings.sample_period = 1;
    settings.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID;
    settings.inherit = 1;
    settings.exclude_kernel = 1;
    settings.exclude_hv = 1;
    settings.use_clockid = 1;
    settings.clockid = CLOCK_MONOTONIC;
    return OpenFile(static_cast<int>(
        syscall(SYS_perf_event_open, &settings, thread, static_cast<int>(cpu), -1, PERF_FLAG_FD_CLOEXEC)));
}

[[noreturn]] void throwDenial(const char* step, const char* remedy) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(step + (" failed: " + cause) + ". " + remedy);
}

template <class Item>
Item itemAt(const char* ring, std::size_t bytes, std::uint64_t position) {
    Item item{};
    const std::size_t offset = position % bytes;
    const std::size_t first = std::min(sizeof item, bytes - offset);
    std::memcpy(&item, ring + offset, first);
    std::memcpy(reinterpret_cast<char*>(&item) + first, ring, sizeof item - first);
    return item;
}

}  // namespace

void FaultSampler::Unmap::operator()(char* memory) const { munmap(memory, bytes); }

FaultSampler::FaultSampler(pid_t process)
    : process_(process), descriptorCeiling_(descriptorCeiling()), logs_(sysconf(_SC_NPROCESSORS_CONF)) {
    // A thread that starts meanwhile inherits nothing if its parent was not watched yet.
    std::set<pid_t> watched;
    for (int listing = 0; listing < kMaxListings; ++listing) {
        const std::size_t before = watched.size();
        for (const pid_t thread : threadsOf(process)) {
            if (watched.insert(thread).second) {
                watch(thread);
            }
        }
        if (watched.size() == before) {
            break;
        }
    }
}

void FaultSampler::watch(pid_t thread) {
    for (std::size_t cpu = 0; cpu < logs_.size(); ++cpu) {
        OpenFile event = openEvent(thread, cpu);
        // The thread has ended, or the CPU is offline.
        if (!event && (errno == ESRCH || errno == ENODEV)) {
            continue;
        }
        if (!event) {
            throwDenial(
                "perf_event_open",
                "Run slicescope as root and outside a container, or set kernel.perf_event_paranoid to 2.");
        }
        if (events_.size() >= kMaxEvents || std::cmp_greater(event.get(), descriptorCeiling_)) {
            throw Error(
                "its threads, times the CPUs, need more descriptors than can be spared. Start it with "
                "`slicescope record`, so that its threads inherit theirs.");
        }
        attachLog(logs_[cpu], event.get());
        events_.push_back(std::move(event));
    }
}

void FaultSampler::attachLog(Log& log, int event) const {
    if (log.memory) {
        if (ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, log.event) != 0) {
            throwDenial("sharing a log of page faults", "Try a newer kernel.");
        }
        return;
    }
    for (std::size_t bytes = std::min(kLogBytes, std::bit_floor(kAllLogsBytes / logs_.size()));
         bytes >= pageBytes(); bytes /= 2) {
        void* const memory = mmap(nullptr, pageBytes() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (memory != MAP_FAILED) {
            log.event = event;
            log.memory = {static_cast<char*>(memory), Unmap{pageBytes() + bytes}};
            return;
        }
    }
    throwDenial("mapping a log of page faults", "Raise kernel.perf_event_mlock_kb or `ulimit -l`.");
}

std::uint64_t FaultSampler::read(std::vector<PageFault>& faults) {
    std::uint64_t lost = 0;
    for (Log& log : logs_) {
        lost += log.memory ? read(log, faults) : 0;
    }
    return lost;
}

std::uint64_t FaultSampler::read(Log& log, std::vector<PageFault>& faults) const {
    auto& control = *reinterpret_cast<perf_event_mmap_page*>(log.memory.get());
    const char* const ring = log.memory.get() + pageBytes();
    const std::size_t bytes = log.memory.get_deleter().bytes - pageBytes();
    const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    std::uint64_t lost = 0;
    for (std::uint64_t tail = control.data_tail; tail < head;) {
        const auto header = itemAt<perf_event_header>(ring, bytes, tail);
        if (header.type == PERF_RECORD_LOST) {
            lost += itemAt<std::uint64_t>(ring, bytes, tail + sizeof header + sizeof(std::uint64_t));
        } else if (header.type == PERF_RECORD_SAMPLE) {
            const auto record = itemAt<Record>(ring, bytes, tail + sizeof header);
            // A thread that began while the events were opened has its own and an inherited one.
            const bool isEcho = record.event != log.last.event && record.tid == log.last.tid &&
                                record.address == log.last.address;
            // Forked children inherit the events too.
            if (!isEcho && std::cmp_equal(record.pid, process_)) {
                faults.push_back(
                    {static_cast<Nanos>(record.time), record.address, static_cast<pid_t>(record.tid)});
                log.last = record;
            }
        }
        tail += std::max<std::size_t>(header.size, sizeof header);
    }
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
    return lost;
}

}  // namespace slicescope
