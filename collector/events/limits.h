#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "collector/base/error.h"

// What a file may hold, well above any real one. docs/reference/limits.md lists these.
namespace slicescope::limits {

struct Limit {
    std::uint64_t most;
    /// Completes "has more than 1024".
    std::string_view what;

    /// Throws Error if the file has more.
    void check(std::uint64_t count, const std::filesystem::path& file) const {
        if (count > most) {
            fail(file);
        }
    }
    [[noreturn]] void fail(const std::filesystem::path& file) const {
        throw Error(file.string() + " has more than " + std::to_string(most) + " " + std::string(what) +
                    ", which is Slicescope's limit. If it is not damaged, record less at a time.");
    }
};

inline constexpr Limit kTextBytes{16 << 20, "bytes in one name or value"};
inline constexpr Limit kGpus{1024, "GPUs"};
inline constexpr Limit kProcesses{65'536, "processes"};
/// The analyses compare each with every other.
inline constexpr Limit kRivals{512, "processes on one GPU at a time"};
inline constexpr Limit kThreads{1 << 20, "threads"};
inline constexpr Limit kContexts{1 << 20, "contexts"};
inline constexpr Limit kStreams{1 << 20, "streams"};
inline constexpr Limit kStackDepth{4096, "frames in one call stack"};
inline constexpr Limit kCounters{4096, "counters"};
inline constexpr Limit kProblems{16'384, "different problems"};
inline constexpr Limit kLogBytes{1 << 30, "bytes of log"};
inline constexpr Limit kTegrastatsBytes{std::uint64_t{4} << 30, "bytes of log"};
inline constexpr Limit kEventDays{10'000, "days of events, added up"};
inline constexpr Limit kPebibytes{1024, "PiB of copies and memory events, added up"};

/// An event that lasts longer has a damaged time, and is left out.
inline constexpr std::int64_t kLongestEvent = std::int64_t{366} * 86'400 * 1'000'000'000;
/// So is one with a larger size or reading.
inline constexpr std::int64_t kLargestAmount = std::int64_t{1} << 48;
/// A longer line of a tegrastats log is left out.
inline constexpr std::size_t kLongestLine = 16'384;

/// Many threads or processes can share one name, and each keeps a copy. Linux allows them 15 bytes.
inline constexpr std::size_t kLongestLabel = 256;

}  // namespace slicescope::limits
