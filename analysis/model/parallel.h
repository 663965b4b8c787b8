#pragma once

#include <array>
#include <cstddef>
#include <functional>

namespace slicescope {

/// Runs the task for each index below the count, on a few threads, and throws what the first to fail threw.
/// With a stage, it reports its progress. Throws Cancelled.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& task,
                       const char* stage = nullptr);

/// The same for tasks that differ.
template <class... Tasks>
void runInParallel(const Tasks&... tasks) {
    const std::array<std::function<void()>, sizeof...(Tasks)> all{tasks...};
    forEachInParallel(all.size(), [&](std::size_t index) { all[index](); });
}

}  // namespace slicescope
