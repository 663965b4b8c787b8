#include "collector/sqlite/lent_files.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <map>
#include <mutex>

namespace slicescope::sqlite {
namespace {

using OpenFunction = int (*)(const char*, int, int);

std::mutex loansMutex;
std::map<std::string, int, std::less<>> loans;
sqlite3_vfs* systemVfs = nullptr;
OpenFunction systemOpen = nullptr;

int openLentOrOther(const char* name, int flags, int mode) {
    const std::lock_guard lock(loansMutex);
    const auto loan = loans.find(name);
    return loan != loans.end() ? fcntl(loan->second, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                               : systemOpen(name, flags, mode);
}

int keepName(sqlite3_vfs* /*vfs*/, const char* name, int size, char* fullName) {
    sqlite3_snprintf(size, fullName, "%s", name);
    return SQLITE_OK;
}

/// Our writers keep no journal on disk, so one that is there is not ours to play back.
int accessIfLent(sqlite3_vfs* /*vfs*/, const char* name, int flags, int* result) {
    const std::lock_guard lock(loansMutex);
    *result = 0;
    return loans.contains(name) ? systemVfs->xAccess(systemVfs, name, flags, result) : SQLITE_OK;
}

sqlite3_vfs* registerVfs() {
    systemVfs = sqlite3_vfs_find("unix");
    // A VFS never sees the -shm file being opened, so this has to go beneath it.
    systemOpen = reinterpret_cast<OpenFunction>(systemVfs->xGetSystemCall(systemVfs, "open"));
    systemVfs->xSetSystemCall(systemVfs, "open", reinterpret_cast<sqlite3_syscall_ptr>(openLentOrOther));

    static sqlite3_vfs vfs = *systemVfs;
    vfs.zName = "slicescope-lent-files";
    vfs.xFullPathname = keepName;
    vfs.xAccess = accessIfLent;
    sqlite3_vfs_register(&vfs, 0);
    return &vfs;
}

}  // namespace

const char* lentFilesVfs() {
    static const sqlite3_vfs* const vfs = registerVfs();
    return vfs->zName;
}

LentFile::LentFile(std::string name, OpenFile file) : file_(std::move(file)) { rename(std::move(name)); }

LentFile::~LentFile() {
    const std::lock_guard lock(loansMutex);
    loans.erase(name_);
}

void LentFile::rename(std::string name) {
    const std::lock_guard lock(loansMutex);
    loans.erase(name_);
    name_ = std::move(name);
    loans[name_] = file_.get();
}

}  // namespace slicescope::sqlite
