#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "collector/base/scratch_folder.h"

// Ways to read a database whose writing or copying never ended, without changing it.
namespace slicescope::sqlite {

/// The bytes of the write-ahead log and the rollback journal beside a database.
std::uintmax_t logBytes(const std::filesystem::path& database);

enum class LogState : std::uint8_t {
    /// The database is not in WAL mode, and so holds everything.
    None,
    Present,
    /// It is in WAL mode, but has no `-wal` file beside it.
    Missing,
};

/// Call it before the database is opened, which may leave a log behind.
LogState logStateOf(const std::filesystem::path& database);

/// Copies a database and its logs to where SQLite may replay them, and returns the copy's path.
std::filesystem::path copyWithLogs(const std::filesystem::path& database, const ScratchFolder& folder);

/// The whole pages of a file that does not end where its header says, under a header that agrees.
/// SQLite would refuse the file itself, or take the missing end of a page for zeros.
class WholePages {
public:
    /// Null if the file is not cut short.
    static std::unique_ptr<WholePages> ofCutFile(const std::filesystem::path& database);

    WholePages(const std::filesystem::path& database, std::size_t pageBytes, std::uint32_t pages);
    WholePages(const WholePages&) = delete;
    WholePages& operator=(const WholePages&) = delete;
    ~WholePages();

    std::span<unsigned char> bytes() const { return bytes_; }

private:
    std::span<unsigned char> bytes_;
};

}  // namespace slicescope::sqlite
