#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace slicescope::agent {

struct Buffer {
    struct Free {
        void operator()(std::uint8_t* memory) const { std::free(memory); }
    };

    std::unique_ptr<std::uint8_t, Free> data;
    std::size_t bytes = 0;
};

/// Lends buffers to CUPTI, and keeps those that come back until the agent's thread takes them.
class BufferQueue {
public:
    enum class Backlog { Small, Large, Full };

    /// Refuses only if memory has run out: a refusal can crash CUPTI before 12.9.
    void lend(std::uint8_t*& data, std::size_t& bytes);
    /// Takes the buffer, unless the backlog is Full.
    Backlog giveBack(Buffer& filled);
    std::vector<Buffer> takeAll();

    /// CUPTI withholds a whole buffer for one unfinished kernel, and a busy program always has one in
    /// its current buffer. So buffers are sized to fill in about one flush period.
    void adaptSize();

    std::uint64_t loansSoFar();
    bool awaitsAnyOfFirst(std::uint64_t loans);

private:
    static constexpr std::size_t kSmallest = std::size_t{16} << 10;
    static constexpr std::size_t kLargest = std::size_t{1} << 20;
    static constexpr std::size_t kLargeBacklog = std::size_t{2} << 20;
    static constexpr std::size_t kFullBacklog = std::size_t{24} << 20;

    std::mutex mutex_;
    std::unordered_map<const std::uint8_t*, std::uint64_t> loanNumbers_;
    std::uint64_t loans_ = 0;
    std::vector<Buffer> filled_;
    std::size_t backlogBytes_ = 0;
    std::size_t bytesThisPeriod_ = 0;
    std::size_t bufferBytes_ = kSmallest;
};

}  // namespace slicescope::agent
