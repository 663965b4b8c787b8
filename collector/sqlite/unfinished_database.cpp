#include "collector/sqlite/unfinished_database.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <fstream>

#include "collector/base/system_error.h"

namespace slicescope::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr std::array kLogs{"-wal", "-journal"};

// Offsets in the header, from https://sqlite.org/fileformat2.html
constexpr int kPageSizeAt = 16;
constexpr int kJournalModesAt = 18;
constexpr int kChangeCounterAt = 24;
constexpr int kPageCountAt = 28;
constexpr int kCountValidForAt = 92;

/// 0 beyond the end of the file.
std::uint32_t wordAt(std::ifstream& file, std::uintmax_t offset) {
    std::uint32_t word = 0;
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&word), sizeof(word));
    return be32toh(word);
}

fs::path beside(const fs::path& database, const char* suffix) {
    std::error_code ignored;
    return fs::weakly_canonical(database, ignored) += suffix;
}

}  // namespace

std::uintmax_t logBytes(const fs::path& database) {
    std::uintmax_t total = 0;
    for (const char* suffix : kLogs) {
        std::error_code failure;
        const std::uintmax_t bytes = fs::file_size(beside(database, suffix), failure);
        total += failure ? 0 : bytes;
    }
    return total;
}

LogState logStateOf(const fs::path& database) {
    if (std::error_code ignored; fs::is_regular_file(beside(database, "-wal"), ignored)) {
        return LogState::Present;
    }
    constexpr std::uint32_t kWalMode = 2;
    std::ifstream file(database, std::ios::binary);
    return wordAt(file, kJournalModesAt) >> 24U == kWalMode ? LogState::Missing : LogState::None;
}

fs::path copyWithLogs(const fs::path& database, const ScratchFolder& folder) {
    fs::path copy = folder.path / "copy";
    try {
        for (const char* suffix : {"", kLogs[0], kLogs[1]}) {
            if (fs::is_regular_file(beside(database, suffix))) {
                fs::copy_file(beside(database, suffix), beside(copy, suffix));
                fs::permissions(beside(copy, suffix), fs::perms::owner_read | fs::perms::owner_write);
            }
        }
        // A journal's last bytes can name any other file, which SQLite deletes after the rollback.
        if (const fs::path journal = beside(copy, "-journal"); fs::exists(journal)) {
            fs::resize_file(journal, fs::file_size(journal) + 8);
        }
    } catch (const fs::filesystem_error& failure) {
        throw Error("cannot copy " + database.string() + " to replay its log: " + failure.code().message() +
                    ". Check its permissions, or set TMPDIR to a folder with room for it.");
    }
    return copy;
}

std::unique_ptr<WholePages> WholePages::ofCutFile(const fs::path& database) {
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(database, failure);
    if (failure || logBytes(database) > 0) {
        return nullptr;
    }
    std::ifstream file(database, std::ios::binary);
    const std::uint32_t statedPageBytes = wordAt(file, kPageSizeAt) >> 16U;
    const std::size_t pageBytes = statedPageBytes == 1 ? 65'536 : statedPageBytes;
    if (pageBytes < 512 || !std::has_single_bit(pageBytes) || size < pageBytes) {
        return nullptr;
    }
    const std::uintmax_t stated = std::uintmax_t{wordAt(file, kPageCountAt)} * pageBytes;
    const bool isStated = stated > 0 && wordAt(file, kChangeCounterAt) == wordAt(file, kCountValidForAt);
    // A writer with no journal updates the header last. Zeros beyond the end are only reserved space.
    const bool isCut = isStated ? size < stated || wordAt(file, stated) != 0 : size % pageBytes != 0;
    return isCut ? std::make_unique<WholePages>(database, pageBytes, size / pageBytes) : nullptr;
}

WholePages::WholePages(const fs::path& database, std::size_t pageBytes, std::uint32_t pages) {
    const std::size_t size = pageBytes * pages;
    const int file = open(database.c_str(), O_RDONLY | O_CLOEXEC);
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    const int cause = errno;
    close(file);
    if (start == MAP_FAILED) {
        throw Error(database.string() + " is cut short, and cannot be mapped to read the rest: " +
                    errorText(cause) + ". Copy or record it again.");
    }
    bytes_ = {static_cast<unsigned char*>(start), size};
    const std::uint32_t count = htobe32(pages);
    std::memcpy(&bytes_[kPageCountAt], &count, sizeof(count));
    // A database in memory cannot be in WAL mode.
    std::memset(&bytes_[kJournalModesAt], 1, 2);
}

WholePages::~WholePages() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace slicescope::sqlite
