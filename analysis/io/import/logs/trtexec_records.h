#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slicescope::trtexec {

/// A flat JSON object, with its numbers as they were written.
struct Record {
    std::map<std::string, std::string, std::less<>> fields;

    /// Times ten to the power of `decimals`. Empty if it is missing or no number.
    std::optional<std::int64_t> number(std::string_view key, int decimals) const;
};

struct Records {
    /// One for each top-level array that is not empty.
    std::vector<std::vector<Record>> runs;
    std::int64_t skipped = 0;
    bool isCut = false;
};

/// Reads what it can of a file that need not be valid JSON: trtexec does not escape names, and users
/// append runs to each other.
Records readRecords(const std::filesystem::path& path);

}  // namespace slicescope::trtexec
