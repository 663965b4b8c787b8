#include "collector/attach/inject.h"

#include <sys/resource.h>

#include <future>
#include <thread>

#include "collector/attach/library_file.h"
#include "collector/attach/target.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Lets a thread move on from where it could not be borrowed.
constexpr auto betweenAttempts = 200us;
/// How long to look for a thread whose borrowing disturbs nothing.
constexpr auto beforeLastResort = 50ms;
/// Reading the target's libraries is slow, but it may load more.
constexpr auto lookupsStayFresh = 50ms;

class Injection {
public:
    Injection(pid_t pid, const std::filesystem::path& library, std::string entry, Timeout timeout)
        : pid_(pid),
          library_(library),
          entry_(std::move(entry)),
          memory_(pid),
          deadline_(start_ + timeout.forSafePoint) {}

    std::chrono::nanoseconds run() {
        // On busy cores, waits for a turn would add to the pause. Only for this thread, and only as root.
        setpriority(PRIO_PROCESS, 0, PRIO_MIN);
        while (Clock::now() < deadline_) {
            if (const auto pause = tryEachThread()) {
                return *pause;
            }
            std::this_thread::sleep_for(betweenAttempts);
        }
        if (ProcStatus(liveFolderOf(pid_)).state() == 'T') {
            throw Error("it has been stopped; continue it with `kill -CONT " + std::to_string(pid_) + "`");
        }
        throw Error(
            "none of its threads came to a point where it can safely load the agent; attach again, or start "
            "it with `slicescope run -- COMMAND`");
    }

private:
    std::optional<std::chrono::nanoseconds> tryEachThread() {
        if (!runtime_ || Clock::now() > lookedUp_ + lookupsStayFresh) {
            if (auto fresh = Runtime::inspect(pid_, memory_)) {
                runtime_ = std::move(fresh);
                lookedUp_ = Clock::now();
            }
        }
        for (const Candidate& candidate : findCandidates(pid_)) {
            const bool isTooSoon = candidate.isLastResort && Clock::now() < start_ + beforeLastResort;
            // Our dlopen would wait for that lock, and prolong the pause.
            if (isTooSoon || !runtime_ || runtime_->loaderIsLockedByOtherThan(candidate.innerId)) {
                continue;
            }
            if (const auto pause = tryThread(candidate)) {
                return pause;
            }
        }
        return std::nullopt;
    }

    std::optional<std::chrono::nanoseconds> tryThread(const Candidate& candidate) {
        const std::optional<Address> loadedEntry = runtime_->findLoaded(library_.fileName(), entry_);
        // Trying the other threads took time.
        if (occupationOf(pid_, candidate.thread) != candidate.occupation) {
            return std::nullopt;
        }
        const Clock::time_point stopped = Clock::now();
        std::optional<Tracee> tracee;
        std::optional<SafePoint> point;
        try {
            point =
                stopAtSafePoint(tracee.emplace(pid_, candidate.thread), pid_, candidate, memory_, *runtime_);
        } catch (const Vanished&) {
            // Perhaps only this thread has. If not, the next look at the memory throws again.
        }
        if (!point || Clock::now() > deadline_) {
            return std::nullopt;
        }
        callEntry(*tracee, *point, candidate.thread, loadedEntry);
        tracee.reset();
        return Clock::now() - stopped;
    }

    void callEntry(Tracee& tracee, const SafePoint& point, pid_t id, std::optional<Address> entry) {
        BorrowedThread thread(tracee, point, memory_, *runtime_);
        if (!entry) {
            entry = runtime_->findIn(library_.load(thread, pid_, id, memory_, *runtime_), entry_);
        }
        if (!entry) {
            throw Error("its " + library_.fileName() + " has no function " + entry_ +
                        "; if that is from an older Slicescope, restart the program");
        }
        if (const auto result = static_cast<int>(thread.call(*entry))) {
            throw Error(entry_ + " failed in it with " + std::to_string(result) +
                        "; check its limits on threads, descriptors and sockets");
        }
    }

    pid_t pid_;
    LibraryFile library_;
    std::string entry_;
    Memory memory_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point deadline_;
    std::optional<Runtime> runtime_;
    Clock::time_point lookedUp_;
};

}  // namespace

std::chrono::nanoseconds inject(pid_t pid, const std::filesystem::path& library, const std::string& entry,
                                Timeout timeout) {
    checkProcess(pid);
    // The tracer is a thread of its own: it has no children to confuse its waits, its end releases whatever
    // it still traces, and it can be left waiting for a call that must not be abandoned.
    std::packaged_task<std::chrono::nanoseconds()> task(
        [=] { return Injection(pid, library, entry, timeout).run(); });
    auto pause = task.get_future();
    std::thread tracer(std::move(task));
    if (pause.wait_for(timeout.forSafePoint + timeout.forCalls) == std::future_status::timeout) {
        tracer.detach();
        throw cannotAttach(pid,
                           "loading the agent has not finished in time; the thread that does it will go back "
                           "to its work by itself, so attach again later");
    }
    tracer.join();
    try {
        return pause.get();
    } catch (const Error& error) {
        throw cannotAttach(pid, error.what());
    }
}

}  // namespace slicescope::attach
