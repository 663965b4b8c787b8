#include "collector/recorder/agent_call.h"

#include <fcntl.h>
#include <sched.h>

#include <future>

#include "collector/attach/inject.h"
#include "collector/base/error.h"
#include "collector/platform/processes.h"
#include "collector/recorder/target_choice.h"
#include "collector/wire/handshake.h"
#include "collector/wire/socket.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

struct Key {
    std::string socketName;
    OpenFile file;
};

std::optional<Key> findKey(pid_t pid) {
    const std::string kMemfd = "/memfd:";
    std::error_code gone;
    for (fs::directory_iterator entry(procFolder(pid) + "/fd", gone); entry != fs::directory_iterator();
         entry.increment(gone)) {
        const std::string target = fs::read_symlink(entry->path(), gone);
        if (target.starts_with(kMemfd + wire::kKeyPrefix)) {
            // O_PATH, as the process could put a device or a pipe in its place.
            if (OpenFile file{open(entry->path().c_str(), O_PATH | O_CLOEXEC)}) {
                return Key{target.substr(kMemfd.size(), target.find(' ') - kMemfd.size()), std::move(file)};
            }
        }
    }
    return std::nullopt;
}

/// An abstract socket belongs to a network namespace, which a thread can enter on its own.
OpenFile connectInside(pid_t pid, const std::string& name) {
    const fs::path network = procFolder(pid) + "/ns/net";
    std::error_code unknown;
    if (fs::equivalent(network, "/proc/self/ns/net", unknown) || unknown) {
        return wire::connectTo(name);
    }
    return std::async(
               std::launch::async,
               [&] {
                   const OpenFile space(open(network.c_str(), O_RDONLY | O_CLOEXEC));
                   if (setns(space.get(), CLONE_NEWNET) != 0) {
                       throw Error("cannot attach to " + labelOf(pid) +
                                   ": it is in a network namespace that only the host's root may enter. Use "
                                   "sudo on the host, or run slicescope inside the container.");
                   }
                   return wire::connectTo(name);
               })
        .get();
}

OpenFile openOfferedCupti(const wire::Variables& instructions) {
    const std::string& named = instructions.at(wire::kCuptiVariable);
    const std::string& path = named.empty() ? instructions.at(wire::kFallbackCuptiVariable) : named;
    return OpenFile(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

AgentCall callAgent(pid_t pid, const fs::path& agent, const wire::Variables& instructions) {
    AgentCall call;
    std::optional<Key> key = findKey(pid);
    if (!key) {
        call.pause = attach::inject(pid, agent, "SlicescopeListen");
        key = findKey(pid);
    }
    if (key) {
        call.socket = connectInside(pid, key->socketName);
    }
    if (!call.socket || wire::peerOf(call.socket).pid != pid) {
        throw Error("cannot attach to " + labelOf(pid) +
                    ": its agent does not answer. If it is still running, restart it with `slicescope run`.");
    }
    wire::sendOrder(call.socket, {instructions, std::move(key->file), openOfferedCupti(instructions)});
    return call;
}

}  // namespace slicescope
