#include "collector/sources/dla/trace_instance.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"

namespace slicescope {
namespace {

constexpr const char* kPrefix = "/instances/slicescope-";
constexpr const char* kTracefsRemedy = "Record as root, with tracefs mounted for writing.";

bool put(const std::string& path, std::string_view text) {
    const OpenFile file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && write(file.get(), text.data(), text.size()) == std::ssize(text);
}

/// The path for our instance.
std::string prepareTracefs(const std::string& root, const std::string& system) {
    const std::vector<std::string> mounts = expand(root + "/sys/kernel/{tracing,debug/tracing}/events");
    if (mounts.empty()) {
        throw Error("/sys/kernel/tracing must be mounted, and only root can use it: use `sudo`.");
    }
    if (!pathExists(mounts.front() + "/" + system)) {
        throw Error("This kernel has no " + system + " tracepoints. They come with JetPack 6.");
    }
    const std::string prefix = mounts.front().substr(0, mounts.front().rfind('/')) + kPrefix;
    // That of a recorder in another container is safe too: its pipe is open.
    for (const std::string& other : expand(prefix + "[0-9]*")) {
        if (!pathExists(root + "/proc/" + other.substr(prefix.size()))) {
            rmdir(other.c_str());
        }
    }
    return prefix + std::to_string(getpid());
}

}  // namespace

TraceInstance::Folder::Folder(std::string own) : path(std::move(own)) {
    if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        throw SystemError("Cannot use " + path, kTracefsRemedy);
    }
}

TraceInstance::TraceInstance(const std::string& root, const std::string& system,
                             const std::vector<std::string>& events)
    : folder_(prepareTracefs(root, system)),
      pipe_(open((folder_.path + "/trace_pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (!pipe_ || !put(folder_.path + "/trace_clock", "mono")) {
        throw SystemError("Cannot use " + folder_.path, kTracefsRemedy);
    }
    // An instance inherits the global buffer's layout of lines.
    for (const char* option : {"context-info", "nolatency-format", "noraw", "nohex", "nobin", "nofields"}) {
        put(folder_.path + "/trace_options", option);
    }
    const std::string eventsFolder = folder_.path + "/events/" + system + "/";
    for (const std::string& event : events) {
        if (const std::string folder = eventsFolder + event; !put(folder + "/enable", "1")) {
            throw SystemError("Cannot use " + folder, kTracefsRemedy);
        }
    }
}

std::vector<std::string> TraceInstance::takeLines() {
    // The pipe gives a page at a time. The bound keeps a flood from starving the recorder.
    constexpr int kMostReads = 256;
    std::array<char, 4096> buffer{};
    for (int reads = 0; reads < kMostReads; ++reads) {
        const ssize_t size = read(pipe_.get(), buffer.data(), buffer.size());
        if (size <= 0) {
            break;
        }
        unfinished_.append(buffer.data(), size);
    }
    std::vector<std::string> lines;
    std::size_t start = 0;
    for (std::size_t end = unfinished_.find('\n'); end != std::string::npos;
         end = unfinished_.find('\n', start)) {
        lines.push_back(unfinished_.substr(start, end - start));
        start = end + 1;
    }
    unfinished_.erase(0, start);
    return lines;
}

}  // namespace slicescope
