#include "collector/sources/faults/fault_sampler.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/platform/processes.h"

namespace slicescope {
namespace {

/// Each costs a descriptor and kernel memory, and there is one for each thread and CPU.
constexpr std::size_t kMaxEvents = 4096;
/// What the kernel lets a user lock for each CPU by default.
constexpr std::size_t kLogBytes = std::size_t{512} << 10;
/// Bounds the locked memory on a machine with many CPUs.
constexpr std::size_t kAllLogsBytes = std::size_t{16} << 20;
/// A program that keeps starting threads would be listed for ever.
constexpr int kMaxListings = 4;

/// An inherited event can be mapped only if it is bound to one CPU.
OpenFile openEvent(pid_t thread, std::size_t cpu) {
    perf_event_attr settings = softwareEvent(PERF_COUNT_SW_PAGE_FAULTS);
    settings.sample_period = 1;
    settings.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID;
    settings.inherit = 1;
    return openPerfEvent(settings, thread, static_cast<int>(cpu));
}

}  // namespace

FaultSampler::FaultSampler(pid_t process)
    : process_(process), descriptorCeiling_(descriptorCeiling()), logs_(sysconf(_SC_NPROCESSORS_CONF)) {
    // A thread that starts meanwhile inherits nothing if its parent was not watched yet.
    std::set<pid_t> watched;
    for (int listing = 0; listing < kMaxListings; ++listing) {
        const std::size_t before = watched.size();
        for (const pid_t thread : threadsOf(process)) {
            // The agent's own thread starts short-lived processes. With events to inherit, those have made
            // Linux 6.1 lock up.
            if (watched.insert(thread).second &&
                (thread == process || readFile(taskFolder(process, thread) + "/comm") != "slicescope\n")) {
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
            throw SystemError(
                "perf_event_open failed",
                "Run slicescope as root and outside a container, or set kernel.perf_event_paranoid to 2.");
        }
        if (events_.size() >= kMaxEvents || std::cmp_greater(event.get(), descriptorCeiling_)) {
            throw Error(
                "its threads, times the CPUs, need more descriptors than can be spared. Start it with "
                "`slicescope record`, so that its threads inherit theirs.");
        }
        logs_[cpu].ring.add(event, std::min(kLogBytes, std::bit_floor(kAllLogsBytes / logs_.size())),
                            "page faults");
        events_.push_back(std::move(event));
    }
}

std::uint64_t FaultSampler::read(std::vector<PageFault>& faults) {
    std::uint64_t lost = 0;
    for (Log& log : logs_) {
        lost += log.ring.read([&](const perf_event_header& header, std::span<const char> body) {
            Record record{};
            if (header.type != PERF_RECORD_SAMPLE || body.size() < sizeof record) {
                return;
            }
            std::memcpy(&record, body.data(), sizeof record);
            // A thread that began while the events were opened has its own and an inherited one.
            const bool isEcho = record.event != log.last.event && record.tid == log.last.tid &&
                                record.address == log.last.address;
            // Forked children inherit the events too.
            if (!isEcho && std::cmp_equal(record.pid, process_)) {
                faults.push_back(
                    {static_cast<Nanos>(record.time), record.address, static_cast<pid_t>(record.tid)});
                log.last = record;
            }
        });
    }
    return lost;
}

}  // namespace slicescope
