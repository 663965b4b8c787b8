#include "collector/sources/threads/system_call.h"

#include <poll.h>
#include <sys/syscall.h>

#include <filesystem>
#include <map>
#include <span>
#include <sstream>

#include "collector/base/files.h"
#include "collector/events/wait_objects.h"
#include "collector/platform/processes.h"

namespace slicescope {
namespace {

/// What a call's arguments tell of its object.
enum class Takes { Nothing, Time, Futex, Descriptor, Polls, Selection, Epoll, Path, Child };

struct CallType {
    const char* name;
    Takes takes;
};

const std::map<long, CallType>& callTypes() {
#define CALL(name, takes)                   \
    {                                       \
        SYS_##name, { #name, Takes::takes } \
    }
    static const std::map<long, CallType> types {
#if defined(__x86_64__)
        CALL(poll, Polls), CALL(select, Selection), CALL(epoll_wait, Epoll), CALL(pause, Nothing),
            CALL(open, Path),
#endif
            CALL(nanosleep, Time), CALL(clock_nanosleep, Time), CALL(futex, Futex), CALL(semop, Futex),
            CALL(semtimedop, Futex), CALL(ppoll, Polls), CALL(pselect6, Selection), CALL(epoll_pwait, Epoll),
            CALL(read, Descriptor), CALL(readv, Descriptor), CALL(pread64, Descriptor),
            CALL(write, Descriptor), CALL(writev, Descriptor), CALL(pwrite64, Descriptor),
            CALL(ioctl, Descriptor), CALL(recvfrom, Descriptor), CALL(recvmsg, Descriptor),
            CALL(recvmmsg, Descriptor), CALL(sendto, Descriptor), CALL(sendmsg, Descriptor),
            CALL(connect, Descriptor), CALL(accept, Descriptor), CALL(accept4, Descriptor),
            CALL(fsync, Descriptor), CALL(fdatasync, Descriptor), CALL(getdents64, Descriptor),
            CALL(flock, Futex), CALL(openat, Path), CALL(newfstatat, Path), CALL(wait4, Child),
            CALL(waitid, Child), CALL(mmap, Nothing), CALL(munmap, Nothing), CALL(rt_sigtimedwait, Nothing),
            CALL(rt_sigsuspend, Nothing), CALL(restart_syscall, Nothing)
    };
#undef CALL
    return types;
}

/// Only a device is named: other paths are the user's business.
std::string objectOf(pid_t pid, int descriptor) {
    std::error_code gone;
    std::string path =
        std::filesystem::read_symlink(procFolder(pid) + "/fd/" + std::to_string(descriptor), gone);
    if (path.empty() || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"))) {
        return path;
    }
    return std::string(path.starts_with('/')            ? waits::kFile
                       : path.starts_with("socket:")    ? waits::kSocket
                       : path.starts_with("pipe:")      ? waits::kPipe
                       : path == "anon_inode:[timerfd]" ? waits::kTimer
                                                        : waits::kEvent);
}

/// Loops add a pipe or an event by which to wake themselves, so a device or a socket tells more.
std::string mostTelling(pid_t pid, const std::vector<int>& descriptors) {
    const auto rankOf = [](const std::string& object) {
        return object.starts_with('/')    ? 4
               : object == waits::kSocket ? 3
               : object == waits::kPipe   ? 2
               : object.empty()           ? 0
                                          : 1;
    };
    std::string best(descriptors.empty() ? waits::kTimer : "");
    for (const int descriptor : descriptors) {
        if (std::string object = objectOf(pid, descriptor); rankOf(object) > rankOf(best)) {
            best = std::move(object);
        }
    }
    return best;
}

std::vector<int> descriptorsIn(pid_t pid, Takes takes, const std::array<std::uint64_t, 6>& arguments) {
    constexpr std::size_t kMost = 16;
    std::vector<int> descriptors;
    if (takes == Takes::Polls) {
        std::vector<pollfd> polls(std::min<std::size_t>(arguments[1], kMost), pollfd{-1});
        readMemoryOf(pid, arguments[0], polls.data(), polls.size() * sizeof(pollfd));
        std::ranges::transform(polls, std::back_inserter(descriptors), &pollfd::fd);
    } else if (takes == Takes::Selection) {
        std::vector<std::uint8_t> bits(std::min<std::size_t>(arguments[0] + 7, FD_SETSIZE) / 8);
        readMemoryOf(pid, arguments[1] != 0 ? arguments[1] : arguments[2], bits.data(), bits.size());
        for (unsigned descriptor = 0; descriptor < 8 * bits.size() && descriptors.size() < kMost;
             ++descriptor) {
            if ((bits[descriptor / 8] >> descriptor % 8 & 1U) != 0) {
                descriptors.push_back(static_cast<int>(descriptor));
            }
        }
    } else {
        const std::string list =
            readFile(procFolder(pid) + "/fdinfo/" + std::to_string(static_cast<int>(arguments[0])), 4096);
        for (std::size_t at = 0;
             descriptors.size() < kMost && (at = list.find("tfd:", at)) != std::string::npos;) {
            descriptors.push_back(std::atoi(list.c_str() + (at += 4)));
        }
    }
    return descriptors;
}

}  // namespace

std::optional<BlockedCall> BlockedCall::parse(const std::string& text) {
    std::istringstream words(text);
    BlockedCall call;
    words >> call.number >> std::hex;
    for (std::uint64_t& argument :
         std::span(call.arguments).first(call.number < 0 ? 0 : call.arguments.size())) {
        words >> argument;
    }
    return words >> call.sp >> call.pc ? std::optional(call) : std::nullopt;
}

bool BlockedCall::isFutex() const { return number == SYS_futex; }

NamedFrame BlockedCall::describe(pid_t pid) const {
    NamedFrame frame{.kind = Location::Kind::System};
    const auto type = callTypes().find(number);
    if (type == callTypes().end()) {
        frame.function = number < 0 ? "page fault" : "system call " + std::to_string(number);
        return frame;
    }
    frame.function = type->second.name;
    switch (const Takes takes = type->second.takes) {
        case Takes::Nothing: break;
        case Takes::Time: frame.module = waits::kTimer; break;
        case Takes::Futex: frame.module = waits::kLock; break;
        case Takes::Path: frame.module = waits::kFile; break;
        case Takes::Child: frame.module = waits::kChild; break;
        case Takes::Descriptor: frame.module = objectOf(pid, static_cast<int>(arguments[0])); break;
        default: frame.module = mostTelling(pid, descriptorsIn(pid, takes, arguments));
    }
    return frame;
}

}  // namespace slicescope
