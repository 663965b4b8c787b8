#include "collector/sources/threads/stack_copier.h"

#include <sys/ioctl.h>

#include <array>
#include <bit>
#include <cstring>
#include <thread>

#include "collector/base/error.h"
#include "collector/base/monotonic_clock.h"

namespace slicescope {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t kSampledRegisters = 0xFF01FF;
constexpr std::size_t kSampledPc = 8;
/// Where each of DWARF's registers is among those sampled.
constexpr std::array<std::size_t, kRegisterCount> kSampledAt{0, 3,  2,  1,  4,  5,  6,  7,
                                                             9, 10, 11, 12, 13, 14, 15, 16};
std::size_t sampledAt(std::size_t number) { return kSampledAt.at(number); }
#else
constexpr std::uint64_t kSampledRegisters = (std::uint64_t{1} << 33U) - 1;
constexpr std::size_t kSampledPc = 32;
std::size_t sampledAt(std::size_t number) { return number; }
#endif

/// What comes before the stack's bytes. Their real count follows them.
struct SampleHead {
    std::uint64_t abi;
    std::array<std::uint64_t, std::popcount(kSampledRegisters)> registers;
    std::uint64_t room;
};

}  // namespace

std::optional<StackCopier> StackCopier::open(pid_t thread, bool seesKernel) {
    constexpr std::size_t kRingBytes = std::bit_ceil(StackCopy::kBytes + 1);
    StackCopier copier;
    // The timer repeats until it finds the thread where it may look, which must not weigh on a system call.
    copier.delay_ = seesKernel ? 10'000 : 40'000;
    perf_event_attr settings = softwareEvent(PERF_COUNT_SW_TASK_CLOCK);
    settings.disabled = 1;
    settings.exclude_kernel = seesKernel ? 0 : 1;
    settings.sample_period = copier.delay_;
    settings.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    settings.sample_regs_user = kSampledRegisters;
    settings.sample_stack_user = StackCopy::kBytes;
    copier.event_ = openPerfEvent(settings, thread, -1);
    try {
        copier.ring_.add(copier.event_, kRingBytes, "stacks");
    } catch (const Error&) {
        return std::nullopt;
    }
    return copier.ring_.bytes() == kRingBytes ? std::optional(std::move(copier)) : std::nullopt;
}

std::optional<StackCopy> StackCopier::take(bool yieldsCore) {
    constexpr Nanos kLeeway = 150'000;
    read();
    // A refresh enables it for one sample more.
    if (std::exchange(isOwed_, true)) {
        ioctl(event_.get(), PERF_EVENT_IOC_ENABLE, 0);
    } else {
        ioctl(event_.get(), PERF_EVENT_IOC_REFRESH, 1);
    }
    for (const Nanos end = monotonicNow() + 2 * delay_ + kLeeway;
         !ring_.hasRecords() && monotonicNow() < end;) {
        if (yieldsCore) {
            std::this_thread::sleep_for(std::chrono::nanoseconds(delay_ + kLeeway / 5));
        }
    }
    if (!ring_.hasRecords()) {
        ioctl(event_.get(), PERF_EVENT_IOC_DISABLE, 0);
    }
    return read();
}

std::optional<StackCopy> StackCopier::read() {
    std::optional<StackCopy> copy;
    ring_.read([&](const perf_event_header& header, std::span<const char> body) {
        SampleHead head{};
        std::uint64_t bytes = 0;
        isOwed_ &= header.type != PERF_RECORD_SAMPLE;
        if (header.type != PERF_RECORD_SAMPLE || body.size() < sizeof head + sizeof bytes) {
            return;
        }
        std::memcpy(&head, body.data(), sizeof head);
        std::memcpy(&bytes, body.last(sizeof bytes).data(), sizeof bytes);
        if (head.abi == PERF_SAMPLE_REGS_ABI_64 && bytes <= body.size() - sizeof head) {
            const auto stack = body.subspan(sizeof head, bytes);
            copy = {head.registers[kSampledPc],
                    head.registers.at(sampledAt(kStackPointer)),
                    {},
                    {stack.begin(), stack.end()}};
            for (std::size_t number = 0; number < kRegisterCount; ++number) {
                copy->registers.push_back(head.registers.at(sampledAt(number)));
            }
        }
    });
    return copy;
}

}  // namespace slicescope
