#include "analysis/model/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "collector/base/progress.h"

namespace slicescope {

void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& task, const char* stage) {
    // Each task holds working memory in proportion to its part of the trace.
    constexpr std::size_t kMostThreads = 4;
    std::atomic<std::size_t> next = 0;
    std::atomic<std::int64_t> done = 0;
    const auto work = [&, progress = ProgressScope::current()] {
        const ProgressScope scope(progress);
        try {
            for (std::size_t index = next++; index < count; index = next++) {
                stage != nullptr ? reportProgress(stage, done, static_cast<std::int64_t>(count))
                                 : checkCancelled();
                task(index);
                ++done;
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    // These wait for their threads when they are destroyed, also on the way out of a failure.
    std::vector<std::future<void>> helpers;
    const std::size_t threads =
        std::min({count, kMostThreads, std::size_t{std::thread::hardware_concurrency()}});
    while (helpers.size() + 1 < threads) {
        helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
    }
    work();
    for (std::future<void>& helper : helpers) {
        helper.get();
    }
}

}  // namespace slicescope
