#include "collector/attach/library_file.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

constexpr auto workingFolder = static_cast<std::uint64_t>(AT_FDCWD);

/// The name by which the target can open its descriptor. A debugger reads it too, and would take
/// /proc/self for its own.
std::string nameOfDescriptor(BorrowedThread& thread, std::int64_t descriptor, bool mainThreadLives,
                             const Memory& memory, const Runtime& runtime) {
    constexpr std::size_t room = 64;
    const Address link = thread.place(mainThreadLives ? "/proc/self" : "/proc/thread-self");
    const Address self = thread.reserve(room);
    const std::int64_t length = thread.systemCall({SYS_readlinkat, {workingFolder, link, self, room}});
    if (length <= 0) {
        throw Error("it can reach neither the agent's file nor /proc; mount one of them where it runs");
    }
    // The loader answers a name that it has seen with the same library. So spell it as no program would,
    // and as we have not before.
    std::string folder = "/proc/" + memory.readText(self, std::min<std::size_t>(length, room)) + "/fd/./";
    while (runtime.knowsLibraryAs(folder + std::to_string(descriptor))) {
        folder += "./";
    }
    return folder + std::to_string(descriptor);
}

Error loadFailure(BorrowedThread& thread, const std::string& name, const std::string& path,
                  const Memory& memory, const Runtime& runtime) {
    const Address text = runtime.dlerror == 0 ? 0 : thread.call(runtime.dlerror);
    std::string cause = text == 0 ? "its glibc does not say why" : printable(memory.readText(text, 1024));
    if (const std::size_t found = cause.find(name); found != std::string::npos) {
        cause.replace(found, name.size(), path);
    }
    const bool isTooOld = cause.find("version `GLIBC") != std::string::npos;
    return Error("it cannot load " + path + " (" + cause + "); " +
                 (isTooOld ? "build Slicescope against a glibc as old as the program's"
                           : "use a build of Slicescope for the system that the program runs in"));
}

bool isEmptyMemfd(const OpenFile& file) {
    const OpenFile ourMemfd(memfd_create("slicescope", MFD_CLOEXEC));
    struct stat theirs {};
    struct stat ours {};
    return fstat(file.get(), &theirs) == 0 && fstat(ourMemfd.get(), &ours) == 0 && S_ISREG(theirs.st_mode) &&
           theirs.st_dev == ours.st_dev && theirs.st_size == 0;
}

}  // namespace

LibraryFile::LibraryFile(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
    const OpenFile file = openFile(path_, O_RDONLY | O_NONBLOCK);
    if (!file || fstat(file.get(), &identity_) != 0 || !S_ISREG(identity_.st_mode)) {
        throw Error(path_.string() + " cannot be read (" + (file ? "not a file" : errorText()) +
                    "); reinstall Slicescope");
    }
    content_ = readFile(file);
}

// The target looks for itself, which takes its root, mounts and rights into account.
bool LibraryFile::isVisibleTo(BorrowedThread& thread, Address path, const Memory& memory) const {
    const Address result = thread.reserve(sizeof(struct stat));
    if (thread.systemCall({SYS_newfstatat, {workingFolder, path, result, 0}}) != 0) {
        return false;
    }
    const auto seen = memory.read<struct stat>(result);
    return seen.st_dev == identity_.st_dev && seen.st_ino == identity_.st_ino;
}

void LibraryFile::copyInto(const OpenFile& memfd) const {
    const OpenFile copy = openFile(memfd.pinnedPath(), O_WRONLY | O_NONBLOCK);
    if (write(copy.get(), content_.data(), content_.size()) != static_cast<ssize_t>(content_.size()) ||
        fcntl(copy.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
        throw Error("the agent cannot be copied into it (" + errorText() + "); make " + path_.string() +
                    " readable to it");
    }
}

Address LibraryFile::load(BorrowedThread& thread, pid_t pid, pid_t threadId, const Memory& memory,
                          const Runtime& runtime) const {
    const Address path = thread.place(path_);
    if (isVisibleTo(thread, path, memory)) {
        if (const Address handle = thread.call(runtime.dlopen, path, runtime.dlopenFlags)) {
            return handle;
        }
    }
    const std::int64_t descriptor =
        thread.systemCall({SYS_memfd_create, {thread.place(fileName()), MFD_CLOEXEC | MFD_ALLOW_SEALING}});
    if (descriptor < 0) {
        throw Error("it can neither load " + path_.string() + " nor create a memfd (" +
                    errorText(static_cast<int>(-descriptor)) + "); make that file readable to it");
    }
    // The target could have put any file or device under that number. O_PATH opens none of them.
    const OpenFile memfd = openFile(taskFolder(pid, threadId) + "/fd/" + std::to_string(descriptor), O_PATH);
    if (!isEmptyMemfd(memfd)) {
        throw Error("the memfd for the agent was closed or replaced; make " + path_.string() +
                    " readable to it");
    }
    try {
        copyInto(memfd);
        const bool mainThreadLives = !ProcStatus(procFolder(pid)).hasExited();
        const std::string name = nameOfDescriptor(thread, descriptor, mainThreadLives, memory, runtime);
        // The descriptor stays open, so that the name keeps meaning this library.
        if (const Address handle = thread.call(runtime.dlopen, thread.place(name), runtime.dlopenFlags)) {
            return handle;
        }
        throw loadFailure(thread, name, path_, memory, runtime);
    } catch (const Error&) {
        thread.systemCall({SYS_close, {static_cast<std::uint64_t>(descriptor)}});
        throw;
    }
}

}  // namespace slicescope::attach
