#include "app/self_test/bench.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "collector/base/command_text.h"
#include "collector/base/progress.h"
#include "collector/base/text_file.h"
#include "collector/base/write_all.h"
#include "collector/remote/posix.h"

namespace slicescope::self_test {
namespace {

using namespace std::chrono_literals;

/// A Jetson Nano at its lowest clocks needs a fraction of this.
constexpr auto kTimeout = 90s;

}  // namespace

Run::Run(const std::filesystem::path& folder, const std::string& name, const Words& arguments)
    : log_(folder / (name + ".txt")) {
    const OpenFile nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    const OpenFile log(open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    const std::string heading = "$ " + commandText(arguments) + '\n';
    headingBytes_ = heading.size();
    if (!log || !writeAll(log.get(), heading)) {
        remote::failWithErrno("write " + log_.string(), "Set TMPDIR to a folder with 50 MB free.");
    }
    pid_ = remote::spawn({arguments, {nothing.get(), log.get(), log.get()}, {}, folder});
}

Run::~Run() {
    if (!hasEnded()) {
        // It leads a process group, which holds what it started.
        kill(-pid_, SIGKILL);
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
}

void Run::awaitOutput(const std::string& text) {
    for (bool isLast = false; !isLast; pause()) {
        isLast = hasEnded();
        if (output().find(text) != std::string::npos) {
            return;
        }
    }
    fail("ended early");
}

std::string Run::awaitSuccess() {
    while (!hasEnded()) {
        pause();
    }
    if (status_ != 0) {
        fail("ended with status " + std::to_string(status_));
    }
    return output();
}

bool Run::hasEnded() {
    if (int status = 0; status_ < 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = remote::exitStatusOf(status);
    }
    return status_ >= 0;
}

std::string Run::output() const {
    const std::string text = textOf(log_);
    return text.substr(std::min(headingBytes_, text.size()));
}

void Run::pause() const {
    checkCancelled();
    if (std::chrono::steady_clock::now() > start_ + kTimeout) {
        fail("did not end in " + std::to_string(kTimeout.count()) + " s");
    }
    std::this_thread::sleep_for(20ms);
}

void Run::fail(const std::string& what) const {
    std::string said = output();
    said.erase(said.find_last_not_of('\n') + 1);
    const std::size_t complaint = said.rfind("slicescope: ");
    said.erase(0, complaint != std::string::npos ? complaint : said.rfind('\n') + 1);
    throw Error("It " + what + "; see " + log_.filename().string() + ". " + said.substr(0, said.find('\n')));
}

Words Bench::slicescope(const Words& arguments) const {
    Words all{remote::ownExecutable(), arguments.front()};
    if (!cupti.empty() && arguments.front() != "probe" && arguments.front() != "workload") {
        all.insert(all.end(), {"--cupti", cupti});
    }
    all.insert(all.end(), arguments.begin() + 1, arguments.end());
    return all;
}

}  // namespace slicescope::self_test
