#include "collector/sources/threads/watched_process.h"

#include <sys/stat.h>

#include "collector/base/monotonic_clock.h"
#include "collector/platform/processes.h"
#include "collector/sources/chip/kernel_files.h"

namespace slicescope {

WatchedProcess::WatchedProcess(pid_t pid, Nanos period, const PerfAccess& perf, CoreRivals& rivals)
    : pid_(pid),
      view_{.period = period},
      setting_{pid, perf, rivals, python_, view_},
      tasks_(openFile(procFolder(pid) + "/task", O_RDONLY | O_DIRECTORY)) {}

void WatchedProcess::followCode() {
    const Nanos start = monotonicNow();
    if (start < nextMap_) {
        return;
    }
    // Listing the mappings holds up the process's own changes to them, so it is done only when code has come
    // or gone, and for a twentieth of the time at most.
    const std::string size = ProcStatus(procFolder(pid_)).field("VmLib");
    view_.codeCheckedAt = start;
    if (view_.code && !size.empty() && size == codeSize_) {
        return;
    }
    auto code = std::make_shared<const CodeMap>(pid_);
    nextMap_ = start + (size.empty() ? kSecond : 20 * (monotonicNow() - start));
    codeSize_ = size;
    if (!view_.code || !code->mappings().empty()) {
        view_.code = std::move(code);
        python_.lookFor(view_);
    }
}

void WatchedProcess::followThreads() {
    constexpr std::size_t kMostThreads = 1024;
    struct stat folder {};
    fstat(tasks_.get(), &folder);
    // The folder has a link for each thread, and two more.
    if (folder.st_nlink == threads_.size() + 2 && monotonicNow() < listedAt_ + kSecond / 10) {
        return;
    }
    listedAt_ = monotonicNow();
    // Through the open folder, since the pid may be another's by now.
    const std::vector<pid_t> live = allProcesses(tasks_.pinnedPath());
    std::erase_if(threads_, [&](const auto& entry) {
        const bool hasEnded = !std::ranges::binary_search(live, entry.first);
        if (hasEnded && entry.second) {
            entry.second->finish(listedAt_, seen_[entry.second->ownId()]);
        }
        return hasEnded;
    });
    for (const pid_t tid : live) {
        if (const auto [entry, isNew] = threads_.try_emplace(tid);
            isNew && threads_.size() <= kMostThreads &&
            (tid == pid_ || firstLineOf(taskFolder(pid_, tid) + "/comm") != "slicescope")) {
            entry->second = std::make_unique<WatchedThread>(setting_, tid);
        }
    }
}

void WatchedProcess::look(const std::set<pid_t>& callers, bool takesStacks) {
    followThreads();
    python_.beginRound();
    for (const auto& [tid, thread] : threads_) {
        if (thread && thread->ownId() != 0) {
            thread->look(tid == pid_ || callers.contains(thread->ownId()), takesStacks,
                         seen_[thread->ownId()]);
        }
    }
}

void WatchedProcess::pause() {
    for (const auto& [tid, thread] : threads_) {
        if (thread) {
            thread->finish(monotonicNow(), seen_[thread->ownId()]);
        }
    }
    threads_.clear();
    listedAt_ = 0;
}

Harvest WatchedProcess::take() {
    seen_.erase(0);
    for (auto& [tid, thread] : seen_) {
        for (SeenSpan& span : thread.spans) {
            // A rival on a core is found by our id for it.
            if (span.state == ThreadState::Runnable && span.rival.pid == pid_) {
                const auto own = threads_.find(span.rival.tid);
                span.rival.name = own != threads_.end() && !own->second ? "slicescope" : "";
                span.rival.tid = own != threads_.end() && own->second ? own->second->ownId() : span.rival.tid;
            }
        }
    }
    return {view_, std::exchange(seen_, {})};
}

}  // namespace slicescope
