#include "collector/sources/stacks/code_map.h"

#include <sys/stat.h>

#include "collector/platform/processes.h"

namespace slicescope {

CodeMap::CodeMap(pid_t pid)
    : folder_(procFolder(pid)),
      root_(openFile(folder_ + "/root", O_PATH)),
      mappings_(mappingsOf(liveFolderOf(pid))) {
    std::erase_if(mappings_, [](const Mapping& mapping) { return !mapping.executable; });
}

OpenFile CodeMap::open(const Mapping& mapping) const {
    std::array<char, 48> range{};
    std::snprintf(range.data(), range.size(), "/map_files/%" PRIx64 "-%" PRIx64, mapping.start, mapping.end);
    for (const std::string& path :
         {folder_ + range.data(), root_.pinnedPath() + mapping.path, mapping.path}) {
        // The process controls what is there, and opening a device can do harm.
        const OpenFile found = openFile(path, O_PATH);
        // An overlay file system may put its own number in the upper half of an inode's.
        if (struct stat status{};
            fstat(found.get(), &status) == 0 && S_ISREG(status.st_mode) &&
            static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(mapping.inode)) {
            return openFile(found.pinnedPath(), O_RDONLY | O_NONBLOCK);
        }
    }
    return {};
}

}  // namespace slicescope
