#include "collector/probe/workers.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <thread>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/base/system_error.h"

namespace slicescope::probe {
namespace {

using Clock = std::chrono::steady_clock;

void pauseBriefly() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

enum class Stage { Preparing, Ready, Started, Finished, Failed };

/// Shared between a child and its parent. A change of stage publishes the rest.
struct alignas(std::max_align_t) Mailbox {
    std::atomic<Stage> stage = Stage::Preparing;
    std::array<char, 1024> failure{};

    /// It lies right behind.
    void* result() { return this + 1; }
};

struct Unmap {
    std::size_t bytes;

    void operator()(Mailbox* mailbox) const { munmap(mailbox, bytes); }
};

constexpr const char* kWorkersName = "the probe's processes";

std::unique_ptr<Mailbox, Unmap> mapMailbox(std::size_t resultBytes) {
    const std::size_t bytes = sizeof(Mailbox) + resultBytes;
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw SystemError(std::string("cannot start ") + kWorkersName, "Free some memory.");
    }
    return {new (memory) Mailbox, Unmap{bytes}};
}

void runChild(pid_t parent, const Work& work, Mailbox& mailbox) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(1);
    }
    try {
        work(mailbox.result(), [&mailbox] {
            mailbox.stage = Stage::Ready;
            while (mailbox.stage == Stage::Ready) {
                pauseBriefly();
            }
        });
        mailbox.stage = Stage::Finished;
    } catch (const std::exception& error) {
        std::string_view(error.what()).copy(mailbox.failure.data(), mailbox.failure.size() - 1);
        mailbox.stage = Stage::Failed;
    }
}

class Worker {
public:
    Worker(const Work& work, std::size_t resultBytes)
        : mailbox_(mapMailbox(resultBytes)),
          process_(ChildProcess::fork(kWorkersName,
                                      [&, parent = getpid()] { runChild(parent, work, *mailbox_); })) {}
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    ~Worker() { process_.kill(); }

    /// Throws Error if it never will.
    bool hasReached(Stage wanted) {
        const bool ended = process_.hasEnded();
        const Stage stage = mailbox_->stage;
        if (stage == Stage::Failed) {
            throw Error(mailbox_->failure.data());
        }
        if (ended && stage != Stage::Finished) {
            throw Error(name() + " ended early: " +
                        (process_.fatalSignal() != 0
                             ? strsignal(process_.fatalSignal())
                             : "status " + std::to_string(process_.status().value_or(0))) +
                        ". Look in dmesg for a driver error or a lack of memory, and try again.");
        }
        return stage >= wanted;
    }

    void start() { mailbox_->stage = Stage::Started; }
    std::string name() const { return "the probe's process " + std::to_string(process_.pid()); }
    const void* result() const { return mailbox_->result(); }

private:
    std::unique_ptr<Mailbox, Unmap> mailbox_;
    ChildProcess process_;
};

using Workers = std::vector<std::unique_ptr<Worker>>;

void awaitStage(const Workers& workers, Stage stage, std::chrono::seconds timeout) {
    const auto deadline = Clock::now() + timeout;
    for (;; pauseBriefly()) {
        const Worker* late = nullptr;
        // All are asked, so that one's failure is not hidden behind another's delay.
        for (const auto& worker : workers) {
            late = worker->hasReached(stage) ? late : worker.get();
        }
        if (late == nullptr) {
            return;
        }
        if (Clock::now() > deadline) {
            throw Error(late->name() + " hangs: it did not " +
                        (stage == Stage::Ready ? "set up CUDA" : "finish its kernels") + " within " +
                        std::to_string(timeout.count()) +
                        " s. Stop the GPU's other users, look in dmesg for a driver error, and try again.");
        }
    }
}

}  // namespace

void runWorkers(std::size_t count, std::size_t resultBytes, const Work& work, Timeout timeout,
                const std::function<void(const void*)>& collect) {
    Workers workers(count);
    std::ranges::generate(workers, [&] { return std::make_unique<Worker>(work, resultBytes); });
    awaitStage(workers, Stage::Ready, timeout.toStart);
    for (const auto& worker : workers) {
        worker->start();
    }
    awaitStage(workers, Stage::Finished, timeout.toFinish);
    for (const auto& worker : workers) {
        collect(worker->result());
    }
}

}  // namespace slicescope::probe
