#pragma once

#include <cstdint>
#include <string>

// The trace file's layout. docs/reference/trace-format.md describes it for people who write SQL.
namespace slicescope::schema {

/// "SSCP", in SQLite's application_id.
inline constexpr std::int64_t kApplicationId = 0x53534350;
/// In SQLite's user_version. A change of layout raises it, and tests/data keeps a sample of each.
inline constexpr std::int64_t kVersion = 3;

/// The statements that make an empty trace's tables and views.
std::string definition();

/// Stored times count from an origin, which keeps them short. These wrap instead of overflowing, so
/// that even a nonsensical time comes back as it was recorded.
constexpr std::int64_t difference(std::int64_t later, std::int64_t earlier) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier));
}
constexpr std::int64_t sum(std::int64_t time, std::int64_t offset) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time) + static_cast<std::uint64_t>(offset));
}

}  // namespace slicescope::schema
