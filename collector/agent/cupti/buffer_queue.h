#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collector/events/events.h"

namespace slicescope::agent {

struct Buffer {
    struct Free {
        void operator()(std::uint8_t* memory) const { std::free(memory); }
    };

    std::unique_ptr<std::uint8_t, Free> data;
    /// How many hold records.
    std::size_t bytes = 0;
    std::size_t capacity = 0;
};

/// Lends buffers to CUPTI, and keeps those that come back until the agent's thread takes them.
class BufferQueue {
public:
    enum class Fate { Queued, NoRoom, Foreign };

    /// The buffer is all zeros. Refuses only if memory has run out: a refusal can crash CUPTI before 12.9.
    void lend(std::uint8_t*& data, std::size_t& bytes);
    /// Takes the buffer, unless there is no room.
    Fate giveBack(Buffer& filled);
    std::vector<Buffer> takeAll();
    /// Keeps a few for the next loans: fresh memory would cost the launching thread a page fault for every
    /// sixteen kernels.
    void recycle(std::vector<Buffer> read);
    void releaseSpares();

    /// CUPTI withholds a whole buffer for one unfinished kernel, and a busy program always has one in
    /// its current buffer. So buffers are sized to fill within a flush period. Call it after each.
    void adaptSize();

    /// When the oldest buffer that CUPTI still has was lent, of those lent after `since`; 0 if none.
    Nanos oldestLoan(Nanos since);
    /// Grows whenever CUPTI takes or returns a buffer.
    std::uint64_t traffic();

private:
    /// CUPTI returns a buffer only when all its records are complete, so a quiet program gets small ones.
    static constexpr std::size_t kSmallest = std::size_t{2} << 10;
    static constexpr std::size_t kLargest = std::size_t{1} << 20;
    /// Bounds the memory of buffers that wait to be read.
    static constexpr std::size_t kFullBacklog = std::size_t{12} << 20;

    /// A period is sized to fill about four buffers.
    static constexpr std::size_t kMostSpares = 4;

    struct Loan {
        Nanos time = 0;
        std::size_t bytes = 0;
    };

    std::mutex mutex_;
    std::unordered_map<const std::uint8_t*, Loan> loans_;
    std::uint64_t traffic_ = 0;
    std::vector<Buffer> filled_;
    std::vector<Buffer> spares_;
    std::size_t backlogBytes_ = 0;
    std::size_t lentThisPeriod_ = 0;
    std::size_t deliveredThisPeriod_ = 0;
    std::size_t bufferBytes_ = kSmallest;
};

}  // namespace slicescope::agent
