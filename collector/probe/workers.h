#pragma once

#include <chrono>
#include <functional>
#include <new>
#include <type_traits>
#include <vector>

namespace slicescope::probe {

/// What a child process does. It calls `startTogether` once, which returns when every child has.
using Work = std::function<void(void* result, const std::function<void()>& startTogether)>;

struct Timeout {
    std::chrono::seconds toStart;
    std::chrono::seconds toFinish;
};

/// Forks, so CUDA must not have been used. Throws Error if a child throws, dies or is late; no child
/// outlives the call, or this process.
void runWorkers(std::size_t count, std::size_t resultBytes, const Work& work, Timeout timeout,
                const std::function<void(const void*)>& collect);

/// The same, where each child fills in a Result.
template <class Result, class TypedWork>
std::vector<Result> runWorkers(std::size_t count, const TypedWork& work, Timeout timeout) {
    static_assert(std::is_trivially_copyable_v<Result>, "it passes between processes in shared memory");
    std::vector<Result> results;
    runWorkers(
        count, sizeof(Result),
        [&](void* result, const std::function<void()>& startTogether) {
            work(*new (result) Result, startTogether);
        },
        timeout, [&](const void* result) { results.push_back(*static_cast<const Result*>(result)); });
    return results;
}

}  // namespace slicescope::probe
