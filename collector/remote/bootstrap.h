#pragma once

#include <functional>
#include <optional>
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

/// A portable build of this version, as packaging/build-bundle packs it.
struct Bundle {
    /// Tells it from other builds of the version.
    std::string name;
    std::string archive;
};

/// `architecture` is as `uname -m` gives it. Throws Error for one that is there and cannot be used.
std::optional<Bundle> findBundle(const std::string& architecture);

/// What is missing, and where to put it.
std::string explainMissingBundle(const std::string& architecture);

}  // namespace slicescope::remote
