#include "collector/attach/permission.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/base/files.h"
#include "collector/platform/processes.h"

namespace slicescope::attach {

Standing standingTowards(pid_t pid) {
    const std::string folder = liveFolderOf(pid);
    Standing standing;
    standing.ourUser = geteuid();
    standing.targetUser = static_cast<uid_t>(ProcStatus(folder).number("Uid"));
    standing.hasPtraceCapability =
        (ProcStatus("/proc/thread-self").number("CapEff", 16) >> CAP_SYS_PTRACE & 1) != 0;
    // The kernel gives the files of a process that is not dumpable to root.
    struct stat file {};
    standing.targetIsDumpable =
        stat((folder + "/mem").c_str(), &file) != 0 || file.st_uid == standing.targetUser;
    standing.inContainer = access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0;
    standing.yamaScope = std::atoi(readFile("/proc/sys/kernel/yama/ptrace_scope").c_str());
    return standing;
}

std::string explainDenial(const Standing& standing) {
    const std::string restart = "start it with `slicescope run -- COMMAND`";
    if (standing.yamaScope >= 3 &&
        (standing.hasPtraceCapability || standing.ourUser == standing.targetUser)) {
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace even to root; " + restart;
    }
    if (standing.hasPtraceCapability) {
        return "a security module, a seccomp filter or a user namespace denies us ptrace; attach from the "
               "host as root, or " +
               restart;
    }
    std::string privilege = "use sudo";
    if (standing.inContainer || standing.ourUser == 0) {
        privilege =
            "we lack CAP_SYS_PTRACE, so attach as root in a container started with `--cap-add "
            "SYS_PTRACE`, or from the host with sudo";
    }
    if (standing.ourUser != standing.targetUser) {
        return "it belongs to another user (uid " + std::to_string(standing.targetUser) + "); " + privilege;
    }
    if (!standing.targetIsDumpable) {
        return "it is not dumpable, as after a change of user or with file capabilities; " + privilege;
    }
    if (standing.yamaScope > 0) {
        return "kernel.yama.ptrace_scope is " + std::to_string(standing.yamaScope) +
               ", which keeps ptrace to " +
               (standing.yamaScope == 1 ? "a process's ancestors and root; " : "root; ") + privilege +
               ", or " + restart;
    }
    return "it has privileges that we lack, or a security policy denies us ptrace; " + privilege + ", or " +
           restart;
}

}  // namespace slicescope::attach
