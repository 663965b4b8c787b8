#pragma once

#include <functional>
#include <string>

#include "collector/remote/ssh.h"

namespace slicescope::remote {

struct BootstrapHandlers {
    std::function<void(const std::string&)> tell;
    /// Called while waiting. It throws to give up.
    std::function<void()> checkWanted;
};

/// Turns the shell at the far end into `slicescope serve` of this version, copying a bundle over if it is
/// not there yet. Returns the first bytes of the packets. Failures throw Error.
std::string bootstrap(Ssh& ssh, const std::string& host, const BootstrapHandlers& handlers);

}  // namespace slicescope::remote
