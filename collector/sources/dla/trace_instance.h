#pragma once

#include <string>
#include <vector>

#include "collector/base/open_file.h"

namespace slicescope {

/// A trace buffer of our own in tracefs, on the monotonic clock. It changes nothing outside its folder.
class TraceInstance {
public:
    /// Also removes those of recorders that were killed. Throws Error with the cause and the remedy.
    TraceInstance(const std::string& root, const std::string& system, const std::vector<std::string>& events);

    /// The whole lines that have come since the last call. Never waits.
    std::vector<std::string> takeLines();

private:
    struct Folder {
        std::string path;

        explicit Folder(std::string own);
        Folder(const Folder&) = delete;
        Folder& operator=(const Folder&) = delete;
        ~Folder() { rmdir(path.c_str()); }
    };

    /// Declared first, because the kernel keeps an instance whose pipe is open.
    Folder folder_;
    OpenFile pipe_;
    std::string unfinished_;
};

}  // namespace slicescope
