#include "collector/sources/chip/kernel_files.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "collector/base/files.h"
#include "collector/base/open_file.h"
#include "collector/platform/privilege_remedy.h"

namespace slicescope {
namespace {

bool isInDebugfs(const std::string& path) { return path.find("/sys/kernel/debug/") != std::string::npos; }

}  // namespace

std::string firstLineOf(const std::string& path) {
    // Opened afresh each time, because many files of debugfs cannot be rewound.
    const OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 256> buffer{};
    const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
    const std::string_view text(buffer.data(), std::max<ssize_t>(size, 0));
    return std::string(text.substr(0, text.find('\n')));
}

Reading numberIn(const std::string& path, double scale) {
    const std::string line = firstLineOf(path);
    double number = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), number).ec != std::errc() ||
        !(std::abs(number * scale) < 1e15)) {
        return std::nullopt;
    }
    return std::llround(number * scale);
}

bool isDebugfsClosed(const std::string& root) { return expand(root + "/sys/kernel/debug/*").empty(); }

std::string remedyForDebugfs(const std::string& root) {
    return containerToolOf(getpid(), root + "/proc").empty()
               ? "/sys/kernel/debug must be mounted, and only root can read it: use `sudo`."
               : "/sys/kernel/debug is closed: run as root, with `-v "
                 "/sys/kernel/debug:/sys/kernel/debug:ro`.";
}

FoundFile findFile(const std::string& root, const std::vector<std::string>& patterns) {
    std::string forbidden;
    for (const std::string& pattern : patterns) {
        for (const std::string& path : expand(root + pattern)) {
            if (access(path.c_str(), R_OK) == 0) {
                return {path};
            }
            forbidden = path.substr(root.size());
        }
    }
    if (!forbidden.empty()) {
        return {"", "This user may not read " + forbidden + ": use `sudo`."};
    }
    if (std::ranges::any_of(patterns, isInDebugfs) && isDebugfsClosed(root)) {
        return {"", remedyForDebugfs(root)};
    }
    return {"",
            "This kernel has no " + patterns.front() + ". If tegrastats shows the value, import its log."};
}

Gauge gaugeOf(Quantity quantity, const std::string& name, const FoundFile& file,
              const std::function<Reading(const std::string&, Nanos)>& read) {
    if (file.path.empty()) {
        return {{quantity, name, "sysfs", file.whyNone}};
    }
    return {{quantity, name, isInDebugfs(file.path) ? "debugfs" : "sysfs",
             file.path + " gave no usable value. Its unit may have been switched off."},
            [read, path = file.path](Nanos instant) { return read(path, instant); }};
}

Gauge gaugeOf(Quantity quantity, const std::string& name, const FoundFile& file, double scale) {
    return gaugeOf(quantity, name, file, [scale](const std::string& path, Nanos /*instant*/) {
        const Reading value = numberIn(path, scale);
        return value >= 0 ? value : std::nullopt;
    });
}

}  // namespace slicescope
