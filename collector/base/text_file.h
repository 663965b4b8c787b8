#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace slicescope {

/// All of a small file, such as those of /proc and /sys. Empty if it cannot be read.
inline std::string textOf(const std::filesystem::path& path) {
    std::ostringstream content;
    content << std::ifstream(path).rdbuf();
    return content.str();
}

/// What follows the label on the first line that starts with it, as in /proc/PID/status.
inline std::istringstream valuesAfter(const std::string& label, const std::string& text) {
    const std::size_t at = ("\n" + text).find("\n" + label);
    if (at == std::string::npos) {
        return {};
    }
    const std::size_t start = at + label.size();
    return std::istringstream(text.substr(start, text.find('\n', start) - start));
}

}  // namespace slicescope
