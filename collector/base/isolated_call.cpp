#include "collector/base/isolated_call.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "collector/base/child_process.h"
#include "collector/base/fd_io.h"
#include "collector/base/open_file.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// For a child that has closed its output. One that is stuck inside the kernel is left behind.
constexpr auto kExitTimeout = 5s;

void workInSilence(const std::function<void(int)>& work, int pipe, std::chrono::milliseconds timeout) {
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
    const OpenFile output = duplicate(pipe);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    work(output.get());
}

/// False if the time ran out first.
bool readToEnd(int pipe, Clock::time_point deadline, std::string& text) {
    while (Clock::now() < deadline) {
        if (isReadable(pipe, static_cast<int>(std::max(deadline - Clock::now(), {}) / 1ms) + 1)) {
            const std::optional<std::string> bytes = readSome(pipe);
            if (!bytes) {
                return true;
            }
            text += *bytes;
        }
    }
    return false;
}

}  // namespace

ChildOutput outputOfChild(const std::function<void(int)>& work, std::chrono::milliseconds timeout) {
    ChildOutput output;
    try {
        Pipe pipe;
        ChildProcess child =
            ChildProcess::fork("a trial", [&] { workInSilence(work, pipe.writeEnd.get(), timeout); });
        pipe.writeEnd = OpenFile();
        if (!readToEnd(pipe.readEnd.get(), Clock::now() + timeout, output.text)) {
            child.kill();
            output.crash = "did not answer within " + std::to_string(timeout / 1s) + " s";
        } else if (child.waitFor(kExitTimeout) && child.fatalSignal() != 0) {
            output.crash = std::string("crashed (") + strsignal(child.fatalSignal()) + ")";
        }
    } catch (const SystemError& error) {
        output.crash = "could not be tried (" + errorText(error.number()) + ")";
    }
    return output;
}

std::string ChildValues::text(const std::string& key) const {
    const auto found = values.find(key);
    return found != values.end() ? found->second : "";
}

std::optional<int> ChildValues::number(const std::string& key) const {
    int value = 0;
    return std::istringstream(text(key)) >> value ? std::optional(value) : std::nullopt;
}

ChildValues valuesFromChild(const std::function<void(const Tell&)>& work, std::chrono::milliseconds timeout) {
    const ChildOutput output = outputOfChild(
        [&](int pipe) {
            work([pipe](const std::string& key, const std::string& value) {
                if (!writeAll(pipe, key + '\0' + value + '\0')) {
                    _exit(1);
                }
            });
        },
        timeout);
    ChildValues told{{}, output.crash};
    std::istringstream words(output.text);
    std::string key;
    while (std::getline(words, key, '\0')) {
        std::getline(words, told.values[key], '\0');
    }
    return told;
}

}  // namespace slicescope
