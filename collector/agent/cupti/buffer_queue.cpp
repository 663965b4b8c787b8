#include "collector/agent/cupti/buffer_queue.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

#include "collector/agent/clock.h"

namespace slicescope::agent {

void BufferQueue::lend(std::uint8_t*& data, std::size_t& bytes) {
    const std::lock_guard lock(mutex_);
    // A burst is followed at once: each loan costs the launching thread as much as several launches.
    bufferBytes_ = std::max(bufferBytes_, lentThisPeriod_ / 4);
    bytes = std::clamp(std::bit_floor(bufferBytes_), kSmallest, kLargest);
    if (const auto spare = std::ranges::find(spares_, bytes, &Buffer::capacity); spare != spares_.end()) {
        data = spare->data.release();
        spares_.erase(spare);
    } else {
        data = static_cast<std::uint8_t*>(std::calloc(bytes, 1));
    }
    if (data == nullptr) {
        bytes = 0;
        return;
    }
    loans_[data] = {readClock(CLOCK_MONOTONIC), bytes};
    lentThisPeriod_ += bytes;
    ++traffic_;
}

BufferQueue::Fate BufferQueue::giveBack(Buffer& filled) {
    const std::lock_guard lock(mutex_);
    const auto loan = loans_.extract(filled.data.get());
    if (!loan) {
        // It belongs to a profiler in the program, whose callbacks ours replaced.
        std::ignore = filled.data.release();
        return Fate::Foreign;
    }
    ++traffic_;
    deliveredThisPeriod_ += filled.bytes;
    if (backlogBytes_ >= kFullBacklog) {
        return Fate::NoRoom;
    }
    filled.capacity = loan.mapped().bytes;
    backlogBytes_ += filled.capacity;
    filled_.push_back(std::move(filled));
    return Fate::Queued;
}

std::vector<Buffer> BufferQueue::takeAll() {
    const std::lock_guard lock(mutex_);
    backlogBytes_ = 0;
    return std::exchange(filled_, {});
}

void BufferQueue::recycle(std::vector<Buffer> read) {
    for (const Buffer& buffer : read) {
        std::memset(buffer.data.get(), 0, buffer.capacity);
    }
    const std::lock_guard lock(mutex_);
    std::ranges::move(read, std::back_inserter(spares_));
    if (spares_.size() > kMostSpares) {
        spares_.erase(spares_.begin(), spares_.end() - kMostSpares);
    }
}

void BufferQueue::releaseSpares() {
    const std::lock_guard lock(mutex_);
    spares_.clear();
}

void BufferQueue::adaptSize() {
    const std::lock_guard lock(mutex_);
    // A pause says nothing of the pace after it.
    if (deliveredThisPeriod_ > 0 || !loans_.empty()) {
        bufferBytes_ = std::max(std::min(bufferBytes_, kLargest), deliveredThisPeriod_) / 2;
    }
    deliveredThisPeriod_ = 0;
    lentThisPeriod_ = 0;
}

Nanos BufferQueue::oldestLoan(Nanos since) {
    const std::lock_guard lock(mutex_);
    Nanos oldest = 0;
    for (const auto& [data, loan] : loans_) {
        if (loan.time >= since && (oldest == 0 || loan.time < oldest)) {
            oldest = loan.time;
        }
    }
    return oldest;
}

std::uint64_t BufferQueue::traffic() {
    const std::lock_guard lock(mutex_);
    return traffic_;
}

}  // namespace slicescope::agent
