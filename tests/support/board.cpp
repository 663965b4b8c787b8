#include "tests/support/board.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "tests/support/shell.h"

namespace slicescope::test {
namespace {

namespace fs = std::filesystem;

void mustRun(const std::string& command) {
    if (const Outcome outcome = runShell(command); outcome.status != 0) {
        throw std::runtime_error(command + ": " + outcome.err);
    }
}

/// ./test unpacks one rather than install it, which would open the machine to logins.
std::string serverCommand() {
    const fs::path unpacked = sourcePath("build/tools/sshd");
    if (!fs::exists(unpacked)) {
        return "/usr/sbin/sshd";
    }
    std::string command = shellWord(unpacked / "usr/sbin/sshd");
    // Since OpenSSH 9.8 it is several programs.
    for (const auto& [option, helper] : {std::pair("Session", "session"), std::pair("Auth", "auth")}) {
        if (const fs::path path = unpacked / "usr/lib/openssh" / (std::string("sshd-") + helper);
            fs::exists(path)) {
            command += std::string(" -o Sshd") + option + "Path=" + shellWord(path);
        }
    }
    return command;
}

}  // namespace

void writeScript(const fs::path& path, const std::string& body) {
    writeFile(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
}

Board::Board() {
    for (const fs::path& folder :
         {programs(), clientPrograms(), bundles(), folder_ / "slicescope-built/bin"}) {
        fs::create_directories(folder);
    }
    fs::create_symlink(buildPath("bin/slicescope"), folder_ / "slicescope-built/bin/slicescope");
    fs::create_symlink(sourcePath("tests/doubles/sudo"), programs() / "sudo");
    mustRun("cd " + shellWord(folder_.path()) +
            " && tar czf bundles/slicescope-" SLICESCOPE_VERSION "-linux-" SLICESCOPE_PROCESSOR
            ".tar.gz slicescope-built && ssh-keygen -qt ed25519 -N '' -f host_key && "
            "ssh-keygen -qt ed25519 -N '' -f key && ssh-keygen -qt ed25519 -a 1 -f locked_key -N " +
            shellWord(kPassphrase) + " && cat key.pub locked_key.pub >authorized_keys");
    // Under qemu-user, the system's own would name the machine that emulates.
    writeScript(programs() / "uname", "echo Linux " SLICESCOPE_PROCESSOR);
    // As on a board whose .bashrc greets every login.
    writeScript(folder_ / "shell", R"(printf 'Welcome'; [ "$2" = sh ] && exec sh)");
    writeFile(folder_ / "passwd", "tester:x:" + std::to_string(geteuid()) + ":" + std::to_string(getegid()) +
                                      "::" + home().string() + ":" + (folder_ / "shell").string() +
                                      "\nsshd:x:65534:65534::/:/bin/false\n");
    writeFile(folder_ / "group", "tester:x:" + std::to_string(getegid()) + ":\n");
    writeFile(folder_ / "known_hosts", "board " + readFile(folder_ / "host_key.pub"));
    writeScript(clientPrograms() / "ssh", "echo $$ >" + shellWord(folder_ / "ssh.pid") +
                                              "; exec /usr/bin/ssh -F " + shellWord(folder_ / "config") +
                                              " \"$@\"");
    if (geteuid() == 0) {
        fs::create_directories("/run/sshd");
    }
    std::random_device random;
    for (int attempt = 0; !listenOn(20'000 + static_cast<int>(random() % 10'000)); ++attempt) {
        if (attempt == 5) {
            throw std::runtime_error("sshd does not start: " + readFile(folder_ / "log"));
        }
    }
}

Board::~Board() {
    kill(server_, SIGTERM);
    waitpid(server_, nullptr, 0);
}

bool Board::listenOn(int port) {
    const std::string here = folder_.path().string();
    const std::string doubles = buildPath("tests/doubles");
    writeFile(folder_ / "sshd_config",
              "ListenAddress 127.0.0.1:" + std::to_string(port) + "\nHostKey " + here +
                  "/host_key\nAuthorizedKeysFile " + here +
                  "/authorized_keys\nPidFile none\nStrictModes no\nPasswordAuthentication no\n" +
                  "KbdInteractiveAuthentication no\nSetEnv \"PATH=" + programs().string() + ":" + doubles +
                  ":/usr/bin:/bin\" \"LD_LIBRARY_PATH=" + doubles + "/driver:" + doubles +
                  "/cupti-13.2\" \"STAND_IN_PASSWORD=" + kSudoPassword + "\"\n");
    writeFile(folder_ / "config",
              "Host board\nIdentityFile " + here +
                  "/key\nHostKeyAlias board\nRequestTTY force\nRemoteCommand tmux\n" +
                  "Host locked\nIdentityFile " + here + "/locked_key\nHostKeyAlias locked\n" +
                  "Host *\nHostName 127.0.0.1\nUser tester\nIdentitiesOnly yes\nIdentityAgent none\nPort " +
                  std::to_string(port) + "\nKexAlgorithms curve25519-sha256\nUserKnownHostsFile " + here +
                  "/known_hosts\n");
    fs::remove(folder_ / "log");
    const std::string command = "cd " + shellWord(here) + " && exec env LD_PRELOAD=libnss_wrapper.so " +
                                "NSS_WRAPPER_PASSWD=\"$PWD/passwd\" NSS_WRAPPER_GROUP=\"$PWD/group\" " +
                                serverCommand() + " -De -f \"$PWD/sshd_config\" </dev/null >log 2>&1";
    server_ = fork();
    if (server_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
        _exit(127);
    }
    while (readFile(folder_ / "log").find("Server listening") == std::string::npos) {
        if (waitpid(server_, nullptr, WNOHANG) != 0) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

pid_t Board::sshPid() const { return std::stoi(readFile(folder_ / "ssh.pid")); }

std::size_t Board::waitingJobs() const {
    std::error_code none;
    return std::distance(fs::directory_iterator(home() / ".local/state/slicescope/jobs", none), {});
}

}  // namespace slicescope::test
