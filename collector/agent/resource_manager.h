#pragma once

#include <sys/ioctl.h>

#include <array>
#include <cstdint>

// The few requests of NVIDIA's kernel driver that reading a GPU's clock takes. No CUDA header has
// them; the names in the comments are those of the driver's published source.
namespace slicescope::agent::resource_manager {

inline constexpr const char* kControlNode = "/dev/nvidiactl";

/// NVOS21_PARAMETERS
struct Allocation {
    static constexpr unsigned kNumber = 0x2B;
    std::uint32_t client = 0;
    std::uint32_t parent = 0;
    std::uint32_t object = 0;
    std::uint32_t objectClass = 0;
    void* parameters = nullptr;
    std::uint32_t parameterBytes = 0;
    std::uint32_t status = 0;
};

/// NVOS54_PARAMETERS
struct Control {
    static constexpr unsigned kNumber = 0x2A;
    std::uint32_t client = 0;
    std::uint32_t object = 0;
    std::uint32_t command = 0;
    std::uint32_t flags = 0;
    void* parameters = nullptr;
    std::uint32_t parameterBytes = 0;
    std::uint32_t status = 0;
};

template <class Request>
inline constexpr unsigned long kIoctl = _IOWR('F', Request::kNumber, Request);

/// NV01_ROOT_CLIENT
inline constexpr std::uint32_t kClientClass = 0x41;

/// NV01_DEVICE_0
struct Device {
    static constexpr std::uint32_t kClass = 0x80;
    std::uint32_t instance = 0;
    std::array<std::uint32_t, 13> defaults{};
};

/// NV20_SUBDEVICE_0
struct Subdevice {
    static constexpr std::uint32_t kClass = 0x2080;
    std::uint32_t instance = 0;
};

/// NV2080_CTRL_CMD_GPU_GET_GID_INFO
struct GetUuid {
    static constexpr std::uint32_t kCommand = 0x2080014A;
    static constexpr std::uint32_t kBinary = 2;
    std::uint32_t index = 0;
    std::uint32_t format = kBinary;
    std::uint32_t length = 0;
    std::array<std::uint8_t, 256> bytes{};
};

/// NV2080_CTRL_CMD_TIMER_GET_GPU_CPU_TIME_CORRELATION_INFO
struct GetTimes {
    static constexpr std::uint32_t kCommand = 0x20800406;
    /// On Linux, CLOCK_MONOTONIC_RAW.
    static constexpr std::uint8_t kPlatformClock = 3;
    struct Pair {
        std::int64_t cpu = 0;
        std::int64_t gpu = 0;
    };
    std::uint8_t cpuClock = kPlatformClock;
    std::uint8_t count = 1;
    std::array<Pair, 16> pairs{};
};

}  // namespace slicescope::agent::resource_manager
