#pragma once

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/files.h"

// Reads /proc/PID/maps. The agent includes this, so it uses nothing that needs linking.
namespace slicescope {

struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    bool writable = false;
    bool executable = false;
    bool shared = false;
    std::string path;
    /// These two are of the file.
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;

    bool operator==(const Mapping&) const = default;

    /// Without the folder, and without the marks of a deleted file or a memfd.
    std::string_view fileName() const {
        constexpr std::string_view kDeleted = " (deleted)";
        constexpr std::string_view kMemfd = "memfd:";
        std::string_view name = path;
        name.remove_prefix(name.rfind('/') + 1);
        name.remove_suffix(name.ends_with(kDeleted) ? kDeleted.size() : 0);
        name.remove_prefix(name.starts_with(kMemfd) ? kMemfd.size() : 0);
        return name;
    }
};

/// In rising order. Empty for a task that has gone or may not be inspected.
inline std::vector<Mapping> mappingsOf(const std::string& folder) {
    const std::string text = readFile(folder + "/maps");
    std::vector<Mapping> mappings;
    for (std::size_t at = 0; at < text.size();) {
        const std::string line = text.substr(at, text.find('\n', at) - at);
        at += line.size() + 1;
        Mapping mapping;
        std::array<char, 5> rights{};
        int pathStart = 0;
        if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                        &mapping.start, &mapping.end, rights.data(), &mapping.offset, &mapping.inode,
                        &pathStart) == 5) {
            mapping.writable = rights[1] == 'w';
            mapping.executable = rights[2] == 'x';
            mapping.shared = rights[3] == 's';
            mapping.path = line.substr(pathStart);
            mappings.push_back(std::move(mapping));
        }
    }
    return mappings;
}

inline const Mapping* mappingAt(const std::vector<Mapping>& mappings, std::uint64_t address) {
    const auto found = std::ranges::upper_bound(mappings, address, {}, &Mapping::end);
    return found != mappings.end() && found->start <= address ? &*found : nullptr;
}

}  // namespace slicescope
