#include "collector/base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#include "collector/base/open_file.h"

namespace slicescope {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

[[noreturn]] void workAndExit(const std::function<void(int)>& work, int pipe,
                              std::chrono::milliseconds timeout) noexcept {
    // The parent kills a child that is late. The alarm is for when the parent has gone, and must get through
    // though the thread that forked had it blocked or ignored.
    sigset_t onlyAlarm;
    sigemptyset(&onlyAlarm);
    sigaddset(&onlyAlarm, SIGALRM);
    std::signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &onlyAlarm, nullptr);
    alarm(static_cast<unsigned>(timeout / 1s) + 2);
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    const int answers = fcntl(pipe, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    work(answers);
    _exit(0);
}

/// False if the time ran out first.
bool readToEnd(int pipe, Clock::time_point deadline, std::string& text) {
    std::array<char, 4096> buffer{};
    while (Clock::now() < deadline) {
        pollfd readable{pipe, POLLIN, 0};
        if (poll(&readable, 1, static_cast<int>(std::max(deadline - Clock::now(), {}) / 1ms) + 1) <= 0) {
            continue;
        }
        const ssize_t size = read(pipe, buffer.data(), buffer.size());
        if (size == 0) {
            return true;
        }
        text.append(buffer.data(), std::max<ssize_t>(size, 0));
    }
    return false;
}

/// A child that is stuck inside the kernel cannot even be killed, and is left behind.
int reap(pid_t child) {
    const Clock::time_point deadline = Clock::now() + 5s;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0 && Clock::now() < deadline) {
        usleep(200);
    }
    return status;
}

}  // namespace

ChildOutput outputOfChild(const std::function<void(int)>& work, std::chrono::milliseconds timeout) {
    std::array<int, 2> ends{-1, -1};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        workAndExit(work, ends[1], timeout);
    }
    const int error = errno;
    const OpenFile pipe(ends[0]);
    close(ends[1]);
    if (child < 0) {
        return {"", std::string("could not be tried (") + std::strerror(error) + ")"};
    }
    ChildOutput output;
    const bool isInTime = readToEnd(pipe.get(), Clock::now() + timeout, output.text);
    if (!isInTime) {
        kill(child, SIGKILL);
    }
    const int status = reap(child);
    if (!isInTime) {
        output.crash = "did not answer within " + std::to_string(timeout / 1s) + " s";
    } else if (WIFSIGNALED(status)) {
        output.crash = std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
    }
    return output;
}

std::string ChildAnswers::text(const std::string& key) const {
    const auto found = values.find(key);
    return found != values.end() ? found->second : "";
}

std::optional<int> ChildAnswers::number(const std::string& key) const {
    int value = 0;
    return std::istringstream(text(key)) >> value ? std::optional(value) : std::nullopt;
}

ChildAnswers askChild(const std::function<void(const Tell&)>& work, std::chrono::milliseconds timeout) {
    const ChildOutput output = outputOfChild(
        [&](int pipe) {
            work([pipe](const std::string& key, const std::string& value) {
                const std::string answer = key + '\0' + value + '\0';
                if (write(pipe, answer.data(), answer.size()) < 0) {
                    _exit(1);
                }
            });
        },
        timeout);
    ChildAnswers answers{{}, output.crash};
    std::istringstream words(output.text);
    std::string key;
    while (std::getline(words, key, '\0')) {
        std::getline(words, answers.values[key], '\0');
    }
    return answers;
}

}  // namespace slicescope
