#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

// Runs what may crash or hang, such as a call into a broken driver, in a child process.
namespace slicescope {

/// Far longer than loading a library takes, also from a slow card.
inline constexpr std::chrono::seconds kChildTimeout{10};

struct ChildOutput {
    std::string text;
    /// Such as "crashed (Segmentation fault)". Empty if the child exited, with whatever status.
    std::string crash;
};

/// Collects what `work` writes to the descriptor that it is given.
ChildOutput outputOfChild(const std::function<void(int)>& work,
                          std::chrono::milliseconds timeout = kChildTimeout);

/// What the child had told when it ended, in whatever way.
struct ChildValues {
    std::map<std::string, std::string> values;
    std::string crash;

    /// Empty if it was not told.
    std::string text(const std::string& key) const;
    std::optional<int> number(const std::string& key) const;
};

using Tell = std::function<void(const std::string& key, const std::string& value)>;

ChildValues valuesFromChild(const std::function<void(const Tell&)>& work,
                            std::chrono::milliseconds timeout = kChildTimeout);

}  // namespace slicescope
