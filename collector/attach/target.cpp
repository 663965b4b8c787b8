#include "collector/attach/target.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "collector/attach/basics.h"
#include "collector/attach/permission.h"
#include "collector/base/files.h"
#include "collector/platform/mappings.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {
namespace {

bool hasCode(const std::vector<Mapping>& mappings, std::string_view prefix) {
    return std::ranges::any_of(mappings, [&](const Mapping& mapping) {
        return mapping.executable && mapping.fileName().starts_with(prefix);
    });
}

bool hasGlibc(const std::vector<Mapping>& mappings) {
    return hasCode(mappings, "libc.so.6") || hasCode(mappings, "libc-2.");
}

bool hasMusl(const std::vector<Mapping>& mappings) {
    return !hasGlibc(mappings) && (hasCode(mappings, "ld-musl-") || hasCode(mappings, "libc.so"));
}

/// The dynamic loader maps glibc after the libraries that a program names.
bool isStarting(const std::vector<Mapping>& mappings) {
    return hasCode(mappings, "ld-") && !hasGlibc(mappings) && !hasMusl(mappings);
}

bool isEmulated(const std::string& folder) {
    std::error_code ignored;
    const std::string program = std::filesystem::read_symlink(folder + "/exe", ignored).filename();
    return program.starts_with("qemu-") && !program.starts_with("qemu-system");
}

void checkLife(pid_t pid, const std::string& folder) {
    const ProcStatus status(procFolder(pid));
    if (!status.exists()) {
        throw cannotAttach(pid, "there is no such process; look its id up with `ps`");
    }
    if (status.number("Tgid") != static_cast<std::uint64_t>(pid)) {
        throw cannotAttach(pid, "that is the id of a thread; attach to its process, " + status.field("Tgid"));
    }
    if (ProcStat(procFolder(pid)).isKernelThread) {
        throw cannotAttach(pid, "it is a kernel thread; name a program that uses CUDA");
    }
    if (ProcStatus(folder).hasExited()) {
        throw cannotAttach(pid, "it has exited and is a zombie; start it again");
    }
    if (ProcStatus(folder).state() == 'T') {
        throw cannotAttach(pid, "it is stopped; continue it with `kill -CONT " + std::to_string(pid) + "`");
    }
}

void checkProgram(pid_t pid, const std::string& folder) {
    if (!openFile(folder + "/maps", O_RDONLY) && (errno == EACCES || errno == EPERM)) {
        throw cannotAttach(pid, explainDenial(standingTowards(pid)));
    }
    const std::vector<Mapping> mappings = mappingsOf(folder);
    if (mappings.empty()) {
        throw cannotAttach(pid, Vanished().what());
    }
    if (mappings.back().end <= Address{1} << 32 || isEmulated(folder)) {
        throw cannotAttach(pid, "it is built for another architecture; run a native 64-bit build of it");
    }
    if (hasGlibc(mappings)) {
        return;
    }
    if (hasMusl(mappings)) {
        throw cannotAttach(pid, "it uses musl, and the agent needs glibc; run a build for glibc");
    }
    if (isStarting(mappings)) {
        throw cannotAttach(pid, "it has not loaded glibc; if it is only starting, attach again");
    }
    throw cannotAttach(pid, "it is linked statically, so it cannot load the agent; link it dynamically");
}

}  // namespace

Error cannotAttach(pid_t pid, const std::string& reason) {
    const std::string name = printable(ProcStatus(procFolder(pid)).field("Name"));
    return Error("cannot attach to " + (name.empty() ? "process" : name) + " " + std::to_string(pid) + ": " +
                 reason);
}

bool hasLoadedCuda(pid_t pid) {
    const std::vector<Mapping> mappings = mappingsOf(liveFolderOf(pid));
    return hasCode(mappings, "libcuda.so") && !isStarting(mappings);
}

void checkProcess(pid_t pid) {
    constexpr int kMostThreadsTried = 4;
    std::string folder = liveFolderOf(pid);
    for (int tried = 1;; ++tried) {
        try {
            checkLife(pid, folder);
            checkProgram(pid, folder);
            return;
        } catch (const Error&) {
            // The thread that was looked at may have ended meanwhile, while others run on.
            const std::string failed = std::exchange(folder, liveFolderOf(pid));
            if (folder == failed || tried == kMostThreadsTried) {
                throw;
            }
        }
    }
}

void checkTarget(pid_t pid) {
    checkProcess(pid);
    if (!hasLoadedCuda(pid)) {
        throw cannotAttach(pid,
                           "it has not loaded the CUDA driver (libcuda.so); name the process that uses the "
                           "GPU, which may be a child of this one, or attach once it does");
    }
}

}  // namespace slicescope::attach
