#include "collector/remote/posix.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "collector/base/error.h"
#include "collector/base/write_all.h"

namespace slicescope::remote {
namespace {

bool isTemporary(int error) { return error == EINTR || error == EAGAIN; }

[[noreturn]] void giveUp(const std::string& action, const char* remedy) {
    writeAll(STDERR_FILENO,
             "slicescope: cannot " + action + ": " + std::strerror(errno) + ". " + remedy + "\n");
    _exit(127);
}

[[noreturn]] void become(const Launch& launch) {
    setsid();
    for (int number = 1; number < NSIG; ++number) {
        std::signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    // Moved out of the way first, since a stream may already have one of the three numbers.
    std::array<int, 3> copies{};
    for (int stream = 0; stream < 3; ++stream) {
        copies[stream] = fcntl(launch.streams[stream], F_DUPFD_CLOEXEC, 3);
    }
    for (int stream = 0; stream < 3; ++stream) {
        dup2(copies[stream], stream);
    }
    if (!launch.folder.empty() && chdir(launch.folder.c_str()) != 0) {
        giveUp("enter " + launch.folder, "Name a folder on the board.");
    }
    for (const std::string& variable : launch.variables) {
        putenv(const_cast<char*>(variable.c_str()));
    }
    std::vector<char*> words(launch.arguments.size() + 1);
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        words[index] = const_cast<char*>(launch.arguments[index].c_str());
    }
    execvp(words[0], words.data());
    giveUp("start " + launch.arguments[0], "Install it, or add its folder to the PATH.");
}

}  // namespace

void failWithErrno(const std::string& action, const std::string& remedy) {
    throw Error("cannot " + action + ": " + std::strerror(errno) + ". " + remedy);
}

Pipe::Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        failWithErrno("make a pipe", "Raise the limit on open files.");
    }
    readEnd = OpenFile(ends[0]);
    writeEnd = OpenFile(ends[1]);
}

void makeNonBlocking(const OpenFile& file) { fcntl(file.get(), F_SETFL, O_NONBLOCK); }

bool isReadable(int descriptor, int timeoutMs) {
    pollfd waiting{.fd = descriptor, .events = POLLIN};
    return poll(&waiting, 1, timeoutMs) > 0;
}

std::optional<std::string> readSome(int descriptor, std::size_t most) {
    std::string bytes(most, '\0');
    const ssize_t count = read(descriptor, bytes.data(), most);
    if (count == 0 || (count < 0 && !isTemporary(errno))) {
        return std::nullopt;
    }
    bytes.resize(count > 0 ? count : 0);
    return bytes;
}

bool writeSome(int descriptor, std::string& bytes) {
    const ssize_t written = bytes.empty() ? 0 : write(descriptor, bytes.data(), bytes.size());
    if (written < 0) {
        return isTemporary(errno);
    }
    bytes.erase(0, written);
    return true;
}

pid_t spawn(const Launch& launch) {
    // If our parent left it ignored, the kernel would discard the status.
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = fork();
    if (child < 0) {
        failWithErrno("start " + launch.arguments[0], "End some processes, or free some memory.");
    }
    if (child == 0) {
        become(launch);
    }
    return child;
}

int exitStatusOf(int waitStatus) {
    return WIFEXITED(waitStatus) ? WEXITSTATUS(waitStatus) : 128 + WTERMSIG(waitStatus);
}

std::string ownExecutable() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace slicescope::remote
