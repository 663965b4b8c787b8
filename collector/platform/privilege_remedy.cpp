#include "collector/platform/privilege_remedy.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "collector/base/command_text.h"
#include "collector/base/files.h"
#include "collector/platform/processes.h"
#include "collector/platform/tegra_rights.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

/// The path in systemd's hierarchy, which is the named one under cgroup v1 and the only one under v2.
std::string cgroupOf(const fs::path& process) {
    const std::string lines = readFile(process / "cgroup");
    for (const std::string hierarchy : {":name=systemd:", "0::"}) {
        if (const std::size_t at = lines.find(hierarchy); at != std::string::npos) {
            const std::size_t start = at + hierarchy.size();
            return lines.substr(start, lines.find('\n', start) - start);
        }
    }
    return "";
}

bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// A program started from a terminal or by cron lies in the cgroup of a service that is not its own.
bool onlyHostsPrograms(const std::string& service) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"user@", "ssh.", "sshd.", "ssh@", "sshd@", "cron.", "getty@",
                                                "serial-getty@", "gnome-terminal-server."},
        [&](std::string_view name) { return service.starts_with(name); });
}

std::string serviceIn(const std::string& cgroup) {
    std::string service;
    for (const fs::path& part : fs::path(cgroup)) {
        if (part.extension() == ".service") {
            service = part;
        }
    }
    return onlyHostsPrograms(service) ? "" : service;
}

/// A process chooses its own arguments, and they must not reach the terminal as commands.
std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    return text;
}

}  // namespace

std::string remedyInContainer(const std::string& tool) {
    if (tool == "kubernetes") {
        return "Give its container `securityContext: {runAsUser: 0, capabilities: {add: [SYS_ADMIN]}}`.";
    }
    // Without sudo, root in Podman's or nerdctl's container is an ordinary user outside.
    const std::string start = tool == "docker" ? "docker" : "sudo " + tool;
    const std::string gpu = tool == "docker" ? "--runtime nvidia" : "--device nvidia.com/gpu=all";
    return "Start its container with `" + start + " run --user root " + gpu + " --cap-add SYS_ADMIN ...`.";
}

std::string remedyForSystemService(const std::string& unit) {
    return "Run `sudo systemctl edit " + unit +
           "`, add the lines `[Service]` and `User=root`, then run `sudo systemctl restart " + unit + "`.";
}

std::string containerToolOf(pid_t pid, const fs::path& proc) {
    const fs::path process = proc / std::to_string(pid);
    const std::string cgroup = cgroupOf(process);
    // From inside, a container's cgroup is just "/", and only the runtime's marker tells.
    std::error_code hidden;
    if (contains(cgroup, "kubepods")) {
        return "kubernetes";
    }
    if (contains(cgroup, "/libpod-") || fs::exists(process / "root/run/.containerenv", hidden)) {
        return "podman";
    }
    if (contains(cgroup, "/nerdctl-") || cgroup.starts_with("/default/")) {
        return "nerdctl";
    }
    const bool isDocker = contains(cgroup, "/docker/") ||
                          (contains(cgroup, "/docker-") && contains(cgroup, ".scope")) ||
                          fs::exists(process / "root/.dockerenv", hidden);
    return isDocker ? "docker" : "";
}

std::string remedyForPrivileges(pid_t pid, const fs::path& proc) {
    if (const std::string tool = containerToolOf(pid, proc); !tool.empty()) {
        return remedyInContainer(tool);
    }
    if (pid == getpid() || std::ranges::count(ancestorsOf(pid, proc), getpid()) > 0) {
        return "Use `sudo slicescope record`.";
    }
    const std::string cgroup = cgroupOf(proc / std::to_string(pid));
    const std::string command = printable(commandText(argumentsOf(pid, proc)));
    const std::string withSudo = "`sudo " + (command.empty() ? "COMMAND" : command) + "`.";
    const std::string service = serviceIn(cgroup);
    if (service.empty()) {
        return "Start it again with " + withSudo;
    }
    const std::string unit = printable(commandText({service}));
    if (contains(cgroup, "/user@")) {
        return "A user service cannot run as root: run `systemctl --user stop " + unit + "`, then " +
               withSudo;
    }
    return remedyForSystemService(unit);
}

std::optional<std::string> whyTargetCannotBeProfiled(pid_t pid, int driverVersion, const fs::path& proc,
                                                     const std::string& root) {
    uid_t real = 0;
    uid_t effective = 0;
    if (!(std::istringstream(ProcStatus(procFolder(pid, proc)).field("Uid")) >> real >> effective)) {
        return std::nullopt;
    }
    const std::optional<std::string> cause = whyMustBeRootOnTegra(driverVersion, effective, root);
    return cause ? std::optional(*cause + ". " + remedyForPrivileges(pid, proc)) : std::nullopt;
}

}  // namespace slicescope
