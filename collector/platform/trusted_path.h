#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Root loads no library that another user could have put there. For any other user, all is trusted.
// collector/events/path_trust.h says which users root trusts.
namespace slicescope {

/// What to do about a refusal.
inline constexpr const char* kUntrustedRemedy = "Use a copy in a folder that only root can change.";

/// The step of the path that another user controls, such as "/home/ann belongs to user ann".
std::optional<std::string> whyUntrusted(const std::filesystem::path& path);

/// The same for a library and for all that the loader would bring in with it, once `loadedFirst` is there.
std::optional<std::string> whyUntrustedLibrary(const std::filesystem::path& library,
                                               const std::string& loadedFirst = "");

struct LibrarySearch {
    /// What to give dlopen. Empty if root has no copy that it can trust.
    std::string name;
    /// Each copy that was passed over, with the cause.
    std::vector<std::string> skipped;
};

/// Looks for a name such as libcuda.so.1 where the loader would.
LibrarySearch findTrustedLibrary(const std::string& name);

/// What to load as libcuda. Throws Error if root can trust no copy.
std::string trustedDriver();

struct NvmlSearch {
    /// What to give dlopen. NVML opens the driver by name, so root must load a trusted copy first.
    std::string driver;
    std::string nvml;
    /// A copy of either that root passed over, with the cause, if it has no other.
    std::string refused;
};

NvmlSearch findTrustedNvml();

/// A sentence with a space before it, or nothing.
std::string explainSkipped(const std::vector<std::string>& skipped);

/// The folders of LD_LIBRARY_PATH. An empty one stands for the working folder.
std::vector<std::string> libraryPathFolders();

}  // namespace slicescope
