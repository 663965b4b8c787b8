// A stand-in for NVIDIA's kernel driver, which keeps the agent away from a real one. It takes the
// place of libc's open and ioctl, and has two GPUs, of which the second is the stand-in libcuda's.
// With STAND_IN_NO_CONTROL_NODE it is absent, as on Tegra.

// The checked variant of open is an inline function, which could not be replaced.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string_view>

#include "collector/agent/clock.h"
#include "collector/agent/resource_manager.h"
#include "tests/doubles/operation.h"

namespace slicescope::stand_in {
namespace {

namespace rm = agent::resource_manager;

constexpr std::uint32_t kOurInstance = 1;
constexpr std::uint32_t kRefused = 0x1F;

int controlNode = -1;
/// By handle. Never destroyed, because the agent asks while the process exits.
auto& instances = *new std::map<std::uint32_t, std::uint32_t>;

void answer(rm::Allocation& request) {
    if (request.objectClass == rm::kClientClass) {
        request.object = 1;
    } else if (request.objectClass == rm::Device::kClass) {
        instances[request.object] = static_cast<rm::Device*>(request.parameters)->instance;
        request.status = instances[request.object] <= kOurInstance ? 0 : kRefused;
    } else {
        instances[request.object] = instances.at(request.parent);
    }
}

void answer(rm::Control& request) {
    const bool isOurs = instances.at(request.object) == kOurInstance;
    if (request.command == rm::GetTimes::kCommand) {
        static_cast<rm::GetTimes*>(request.parameters)->pairs[0] = {
            agent::readClock(CLOCK_MONOTONIC_RAW), isOurs ? static_cast<Nanos>(gpuTime()) : 1};
    } else if (isOurs) {
        auto& bytes = static_cast<rm::GetUuid*>(request.parameters)->bytes;
        std::iota(bytes.begin(), bytes.end(), kFirstUuidByte);
    }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

extern "C" int open(const char* path, int flags, ...) {
    if (path == std::string_view(rm::kControlNode)) {
        return controlNode =
                   std::getenv("STAND_IN_NO_CONTROL_NODE") != nullptr ? -1 : open("/dev/null", flags);
    }
    constexpr mode_t kModeIfCreated = 0644;
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, kModeIfCreated));
}

extern "C" int ioctl(int file, unsigned long request, ...) noexcept {
    std::va_list rest;
    va_start(rest, request);
    void* const argument = va_arg(rest, void*);
    va_end(rest);
    if (file != controlNode) {
        return static_cast<int>(syscall(SYS_ioctl, file, request, argument));
    }
    if (request == rm::kIoctl<rm::Allocation>) {
        answer(*static_cast<rm::Allocation*>(argument));
    } else {
        answer(*static_cast<rm::Control*>(argument));
    }
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace slicescope::stand_in
