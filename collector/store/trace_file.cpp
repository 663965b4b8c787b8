#include "collector/store/trace_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>
#include <random>

#include "collector/events/event_sink.h"
#include "collector/platform/path_trust.h"
#include "collector/sqlite/sqlite.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// Makes a write beyond `ulimit -f` fail instead of killing us. Unlike SIG_IGN, a handler is not passed
/// on to the programs that we start.
void surviveFileSizeLimit() {
    struct sigaction action {};
    if (sigaction(SIGXFSZ, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
        action.sa_handler = [](int /*signal*/) {};
        action.sa_flags = SA_RESTART;
        sigaction(SIGXFSZ, &action, nullptr);
    }
}

std::int64_t sizeOf(const sqlite::LentFile& file) {
    struct stat status {};
    return fstat(file.descriptor(), &status) == 0 ? status.st_size : 0;
}

/// Returns an errno.
int allocate(const sqlite::LentFile& file, std::int64_t bytes) {
    int error = EINTR;
    while (error == EINTR) {
        const std::int64_t size = sizeOf(file);
        error = size < bytes ? posix_fallocate(file.descriptor(), size, bytes - size) : 0;
    }
    // Where space cannot be claimed ahead, the write itself will tell.
    return sqlite::isLackOfSpace(error) ? error : 0;
}

}  // namespace

TraceFile::TraceFile(fs::path path, bool mayReplace)
    : path_(std::move(path)), name_(path_.filename()), mayReplace_(mayReplace) {
    surviveFileSizeLimit();
    openFolder();
    checkMayWrite();
    const std::string draftName = name_ + ".part" + std::to_string(std::random_device()());
    create(database_, draftName);
    draftName_ = draftName;
}

TraceFile::~TraceFile() {
    if (isDraft()) {
        unlinkat(folder_.get(), draftName_.c_str(), 0);
    }
}

void TraceFile::openFolder() {
    const fs::path folder = path_.has_parent_path() ? path_.parent_path() : ".";
    if (geteuid() != 0) {
        folder_ = OpenFile(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        if (!folder_) {
            fail(errno);
        }
        return;
    }
    WalkedPath walked = walkPath(folder);
    if (walked.untrustedLink) {
        throw Error("cannot write " + path_.string() + ": as root, slicescope does not follow the link " +
                    walked.untrustedLink->string() + ", since " + *walked.untrustedStep +
                    ". Name the real folder with -o.");
    }
    if (!walked.end) {
        fail(walked.error);
    }
    folder_ = std::move(walked.end);
}

void TraceFile::checkMayWrite() const {
    struct stat status {};
    if (fstatat(folder_.get(), name_.c_str(), &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) {
        return;
    }
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
        throw Error("cannot write " + path_.string() + ": it is not a file. Name a file with -o.");
    }
    if (!mayReplace_) {
        throw Error(path_.string() + " already exists. Choose another name with -o, or pass --force.");
    }
}

void TraceFile::create(std::optional<sqlite::LentFile>& file, const std::string& name) const {
    OpenFile created(openat(folder_.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (created && created.get() <= STDERR_FILENO) {
        // It took the place of a closed standard stream, and would receive our messages.
        created = OpenFile(fcntl(created.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    }
    if (!created && errno == EEXIST) {
        throw Error("cannot write " + path_.string() + ": " + name +
                    " is in the way. Remove it, or choose another name with -o.");
    }
    if (!created) {
        fail(errno);
    }
    file.emplace(pinned(name), std::move(created));
}

void TraceFile::removeSideFiles() const {
    for (const char* suffix : {"-wal", "-shm", "-journal"}) {
        unlinkat(folder_.get(), (name_ + suffix).c_str(), 0);
    }
}

void TraceFile::publish() {
    checkMayWrite();
    // A log that a killed recorder left would be replayed into the new file.
    removeSideFiles();
    takeName();
}

void TraceFile::takeName() {
    checkMayWrite();
    if (renameat(folder_.get(), draftName_.c_str(), folder_.get(), name_.c_str()) != 0) {
        fail(errno, "Choose another name with -o.");
    }
    draftName_.clear();
    database_->rename(pinned(name_));
}

void TraceFile::growTo(std::int64_t bytes) const {
    if (const int error = allocate(*database_, bytes)) {
        fail(error);
    }
}

void TraceFile::cutTo(std::int64_t bytes) const {
    if (sizeOf(*database_) > bytes && ftruncate(database_->descriptor(), bytes) != 0) {
        fail(errno);
    }
}

void TraceFile::sync() const {
    // Some network file systems tell only now that they are full.
    if (fdatasync(database_->descriptor()) != 0 && errno != EINVAL) {
        fail(errno);
    }
}

void TraceFile::createLog() {
    // Without room for its index, a database can neither be used in WAL mode nor leave it.
    constexpr std::int64_t kFirstIndexBytes = 32 << 10;
    try {
        create(log_, name_ + "-wal");
        create(logIndex_, name_ + "-shm");
        if (const int error = allocate(*logIndex_, kFirstIndexBytes)) {
            fail(error);
        }
    } catch (const Error&) {
        removeSideFiles();
        releaseLog();
        throw;
    }
}

void TraceFile::releaseLog() {
    log_.reset();
    logIndex_.reset();
}

void TraceFile::fail(int error, const char* remedy) const {
    if (sqlite::isLackOfSpace(error)) {
        throw StorageFull(std::strerror(error));
    }
    throw Error("cannot write " + path_.string() + ": " + std::strerror(error) + ". " + remedy);
}

}  // namespace slicescope
