#pragma once

#include <string>
#include <vector>

#include "collector/sources/chip/gauge.h"

// The files of sysfs and debugfs that hold one value. `root` is put before every path.
namespace slicescope {

/// The start of the first line. Empty if it cannot be read.
std::string firstLineOf(const std::string& path);
/// The number with which the file starts, times `scale`.
Reading numberIn(const std::string& path, double scale = 1);

struct FoundFile {
    /// Empty if there is no readable one.
    std::string path;
    /// If so, the cause and the remedy.
    std::string whyNone;
};

/// The first readable match of the patterns, which are a value's places on the various boards.
FoundFile findFile(const std::string& root, const std::vector<std::string>& patterns);

/// A gauge that calls `read` with the file's path, or one that says why there is no file.
Gauge gaugeOf(Quantity quantity, const std::string& name, const FoundFile& file,
              const std::function<Reading(const std::string&, Nanos)>& read);
/// One for a number that cannot be negative.
Gauge gaugeOf(Quantity quantity, const std::string& name, const FoundFile& file, double scale);

bool isDebugfsClosed(const std::string& root);
std::string remedyForDebugfs(const std::string& root);

}  // namespace slicescope
