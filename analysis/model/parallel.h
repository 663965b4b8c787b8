#pragma once

#include <cstddef>
#include <functional>

namespace slicescope {

/// Runs the task for each index below the count, on a few threads, and throws what the first to fail threw.
/// With a stage, it reports its progress. Throws Cancelled.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& task,
                       const char* stage = nullptr);

}  // namespace slicescope
