#pragma once

#include <string_view>

// What a sleeping thread waits for, as the module of a Location of the kind System. A device goes by its
// path.
namespace slicescope::waits {

inline constexpr std::string_view kTimer = "a timer";
inline constexpr std::string_view kLock = "a lock or a queue";
inline constexpr std::string_view kGil = "the GIL";
inline constexpr std::string_view kSocket = "a socket";
inline constexpr std::string_view kPipe = "a pipe";
inline constexpr std::string_view kFile = "a file";
inline constexpr std::string_view kEvent = "an event";
inline constexpr std::string_view kChild = "a child process";

inline bool isGpuDevice(std::string_view object) {
    return object.starts_with("/dev/nvidia") || object.starts_with("/dev/nvgpu") ||
           object.starts_with("/dev/nvmap") ||
           (object.starts_with("/dev/nvhost-") && object.ends_with("gpu")) || object == "/dev/dxg";
}

/// One that delivers frames, sound or readings at a rate of its own.
inline bool isInputDevice(std::string_view object) {
    for (const std::string_view start : {"/dev/video", "/dev/nvhost-vi", "/dev/capture-vi", "/dev/snd/",
                                         "/dev/tty", "/dev/pts/", "/dev/iio", "/dev/input/", "/dev/hidraw"}) {
        if (object.starts_with(start) && !object.starts_with("/dev/nvhost-vic")) {
            return true;
        }
    }
    return false;
}

}  // namespace slicescope::waits
