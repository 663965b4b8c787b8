#pragma once

#include <atomic>
#include <thread>

#include "collector/base/open_file.h"

namespace slicescope {

/// A copy that no child inherits. Throws Error if the descriptor is closed.
OpenFile privateCopyOf(int descriptor);

/// While it lives, standard output and error reach standard error through this process. So when their
/// reader dies, no child dies of SIGPIPE before its last events have been collected.
class OutputRelay {
public:
    OutputRelay();
    OutputRelay(const OutputRelay&) = delete;
    OutputRelay& operator=(const OutputRelay&) = delete;
    ~OutputRelay();

private:
    void passOn() const;

    OpenFile destination_;
    OpenFile source_;
    std::atomic<bool> isEnding_ = false;
    std::thread thread_;
};

}  // namespace slicescope
