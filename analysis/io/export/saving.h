#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

// What the writers and the window need to know of files. app/save does the saving.
namespace slicescope {

class Cut;

/// Takes the next piece of an output.
using WriteBytes = std::function<void(std::string_view)>;
/// Passes a whole output on, piece by piece.
using ByteSource = std::function<void(const WriteBytes&)>;

struct Destination {
    /// Empty for standard output.
    std::filesystem::path path;
    bool mayReplace = false;
    /// These are never replaced.
    std::vector<std::filesystem::path> inputs;
};

/// Each writes a whole file, or throws Error and writes none. Any thread may call them.
struct Saver {
    std::function<void(const Destination&, const ByteSource&)> saveBytes;
    std::function<void(const Destination&, const Cut&)> saveTrace;
};

}  // namespace slicescope
