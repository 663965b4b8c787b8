#include "collector/sources/threads/switch_log.h"

#include <array>
#include <cstring>

#include "collector/base/error.h"

namespace slicescope {
namespace {

/// Linux 4.17 added it, so older headers lack it.
constexpr std::uint16_t kWasPreempted = 1U << 14U;

}  // namespace

// Each has room for 10 ms of some 50,000 switches a second, or more.
std::optional<SwitchLog> SwitchLog::ofThread(pid_t thread) { return open(thread, -1, std::size_t{16} << 10); }
std::optional<SwitchLog> SwitchLog::ofCpu(std::uint32_t cpu) {
    return open(-1, static_cast<int>(cpu), std::size_t{128} << 10);
}

std::optional<SwitchLog> SwitchLog::open(pid_t thread, int cpu, std::size_t bytes) {
    static const std::size_t ceiling = descriptorCeiling();
    perf_event_attr settings = softwareEvent(PERF_COUNT_SW_DUMMY);
    settings.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    settings.sample_id_all = 1;
    settings.context_switch = 1;
    settings.task = thread > 0 ? 1 : 0;
    SwitchLog log;
    log.event_ = openPerfEvent(settings, thread, cpu);
    if (!log.event_ || std::cmp_greater(log.event_.get(), ceiling)) {
        return std::nullopt;
    }
    try {
        log.ring_.add(log.event_, std::max<std::size_t>(bytes, sysconf(_SC_PAGESIZE)), "switches");
    } catch (const Error&) {
        return std::nullopt;
    }
    return log;
}

std::uint64_t SwitchLog::read(std::vector<CpuSwitch>& switches) {
    return ring_.read([&](const perf_event_header& header, std::span<const char> body) {
        using enum CpuSwitch::Kind;
        struct {
            Nanos time;
            std::uint32_t cpu;
        } stamp{};
        const bool isWide = header.type == PERF_RECORD_SWITCH_CPU_WIDE;
        if ((!isWide && header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_EXIT) ||
            body.size() < sizeof stamp) {
            return;
        }
        std::memcpy(&stamp, body.last(sizeof stamp).data(), sizeof stamp);
        std::array<pid_t, 2> other{};
        std::memcpy(other.data(), body.data(), isWide ? sizeof other : 0);
        const CpuSwitch::Kind kind = header.type == PERF_RECORD_EXIT                    ? Exit
                                     : (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0 ? In
                                     : (header.misc & kWasPreempted) != 0               ? Preempted
                                                                                        : Out;
        switches.push_back({stamp.time, kind, stamp.cpu, std::max(0, other[0]), std::max(0, other[1])});
    });
}

}  // namespace slicescope
