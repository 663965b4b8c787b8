#include "app/cli/watch/save_folder.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <sstream>

#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/events/nanos.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHidden = ".slicescope-watch";
constexpr std::string_view kVoucher = "saved ";
constexpr const char* kRemedy = "Choose a writable folder with --dir.";

/// The size and the time of its last change, if it is a plain file.
std::optional<std::pair<std::int64_t, std::int64_t>> stampOf(const OpenFile& folder,
                                                             const std::string& name) {
    struct stat status {};
    if (fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) {
        return std::nullopt;
    }
    return std::pair(status.st_size, status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec);
}

std::vector<std::string> namesIn(const OpenFile& folder) {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.pinnedPath(), ignored)) {
        names.push_back(entry.path().filename());
    }
    return names;
}

}  // namespace

std::string SaveFolder::Voucher::name() const {
    return fmt::format("{}{} {} {} {}", kVoucher, number, bytes, modified, file);
}

SaveFolder::SaveFolder(fs::path path, std::uint64_t mostBytes)
    : path_(std::move(path)), mostBytes_(mostBytes) {
    open();
}

void SaveFolder::reopenIfGone() {
    if (std::error_code ignored;
        !hidden_ || !fs::equivalent(path_ / kHidden, hidden_.pinnedPath(), ignored)) {
        open();
    }
}

void SaveFolder::open() {
    hidden_ = OpenFile();
    std::error_code failure;
    fs::create_directories(path_, failure);
    folder_ = openFile(path_, O_RDONLY | O_DIRECTORY);
    if (!folder_ || (mkdirat(folder_.get(), kHidden, S_IRWXU) != 0 && errno != EEXIST)) {
        throw SystemError("cannot save in " + path_.string(), kRemedy, failure ? failure.value() : errno);
    }
    OpenFile hidden(openat(folder_.get(), kHidden, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (struct stat status{}; !hidden || fstat(hidden.get(), &status) != 0 || status.st_uid != geteuid()) {
        throw Error((path_ / kHidden).string() +
                    " is not a folder of this user's. Choose another with --dir.");
    }
    if (flock(hidden.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw Error("another watch saves in " + path_.string() + ". Give each its own folder with --dir.");
    }
    hidden_ = std::move(hidden);
    clearDrafts();
}

fs::path SaveFolder::draft(const std::string& extension) const {
    return path_ / kHidden / ("draft" + extension);
}

void SaveFolder::clearDrafts() const {
    for (const std::string& name : namesIn(hidden_)) {
        if (!name.starts_with(kVoucher)) {
            unlinkat(hidden_.get(), name.c_str(), 0);
        }
    }
}

std::deque<SaveFolder::Voucher> SaveFolder::readVouchers() const {
    std::deque<Voucher> vouchers;
    for (const std::string& name : namesIn(hidden_)) {
        Voucher voucher;
        if (!name.starts_with(kVoucher)) {
            continue;
        }
        std::istringstream(name.substr(kVoucher.size())) >> voucher.number >> voucher.bytes >>
            voucher.modified >> voucher.file;
        if (stampOf(folder_, voucher.file) == std::pair(voucher.bytes, voucher.modified)) {
            vouchers.push_back(std::move(voucher));
        } else {
            unlinkat(hidden_.get(), name.c_str(), 0);
        }
    }
    // Not by the clock, which a board without a battery sets back at each start.
    std::ranges::sort(vouchers, {}, &Voucher::number);
    return vouchers;
}

fs::path SaveFolder::publish(const std::string& name, const std::vector<std::string>& extensions) {
    std::deque<Voucher> vouchers = readVouchers();
    const std::uint64_t number = vouchers.empty() ? 1 : vouchers.back().number + 1;
    std::string stem = name;
    const auto isTaken = [&](const std::string& extension) {
        struct stat status {};
        return fstatat(folder_.get(), (stem + extension).c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
    };
    for (int count = 2; std::ranges::any_of(extensions, isTaken); ++count) {
        stem = fmt::format("{}-{}", name, count);
    }
    for (const std::string& extension : extensions) {
        const std::string draftName = draft(extension).filename();
        if (const auto stamp = stampOf(hidden_, draftName)) {
            const Voucher& voucher =
                vouchers.emplace_back(Voucher{number, stamp->first, stamp->second, stem + extension});
            // The voucher first, so that being killed in between leaves nothing that is never deleted.
            if (!OpenFile(openat(hidden_.get(), voucher.name().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC,
                                 S_IRUSR | S_IWUSR)) ||
                renameat(hidden_.get(), draftName.c_str(), folder_.get(), voucher.file.c_str()) != 0) {
                throw SystemError("cannot write " + (path_ / voucher.file).string(),
                                  "Free some space, or choose another --dir.");
            }
        }
    }
    // The new files must outlast a loss of power before any old one goes.
    fsync(folder_.get());
    deleteOldest(std::move(vouchers));
    return path_ / (stem + extensions.front());
}

void SaveFolder::deleteOldest(std::deque<Voucher> vouchers) const {
    std::uint64_t bytes = 0;
    for (const Voucher& voucher : vouchers) {
        bytes += voucher.bytes;
    }
    for (std::uint64_t deleted = 0; !vouchers.empty() && vouchers.front().number != vouchers.back().number &&
                                    (bytes > mostBytes_ || vouchers.front().number == deleted);
         vouchers.pop_front()) {
        const Voucher& oldest = vouchers.front();
        unlinkat(folder_.get(), oldest.file.c_str(), 0);
        unlinkat(hidden_.get(), oldest.name().c_str(), 0);
        bytes -= oldest.bytes;
        deleted = oldest.number;
    }
}

}  // namespace slicescope
