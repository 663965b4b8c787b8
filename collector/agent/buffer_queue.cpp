#include "collector/agent/buffer_queue.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace slicescope::agent {

void BufferQueue::lend(std::uint8_t*& data, std::size_t& bytes) {
    const std::lock_guard lock(mutex_);
    data = static_cast<std::uint8_t*>(std::malloc(bufferBytes_));
    bytes = data != nullptr ? bufferBytes_ : 0;
    if (data != nullptr) {
        loanNumbers_[data] = loans_++;
    }
}

BufferQueue::Backlog BufferQueue::giveBack(Buffer& filled) {
    const std::lock_guard lock(mutex_);
    if (loanNumbers_.erase(filled.data.get()) == 0) {
        // It belongs to a profiler in the program, whose callbacks ours replaced.
        static_cast<void>(filled.data.release());
        return Backlog::Small;
    }
    bytesThisPeriod_ += filled.bytes;
    if (backlogBytes_ >= kFullBacklog) {
        return Backlog::Full;
    }
    backlogBytes_ += filled.bytes;
    filled_.push_back(std::move(filled));
    return backlogBytes_ >= kLargeBacklog ? Backlog::Large : Backlog::Small;
}

std::vector<Buffer> BufferQueue::takeAll() {
    const std::lock_guard lock(mutex_);
    backlogBytes_ = 0;
    return std::exchange(filled_, {});
}

void BufferQueue::adaptSize() {
    const std::lock_guard lock(mutex_);
    bufferBytes_ = std::clamp(std::bit_floor(std::exchange(bytesThisPeriod_, 0)), kSmallest, kLargest);
}

std::uint64_t BufferQueue::loansSoFar() {
    const std::lock_guard lock(mutex_);
    return loans_;
}

bool BufferQueue::awaitsAnyOfFirst(std::uint64_t loans) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(loanNumbers_, [loans](const auto& loan) { return loan.second < loans; });
}

}  // namespace slicescope::agent
