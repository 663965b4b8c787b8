#pragma once

#include <sys/types.h>

#include "collector/platform/mappings.h"

namespace slicescope {

/// Where a process had code at one time, and the way to the files that hold it.
class CodeMap {
public:
    explicit CodeMap(pid_t pid);

    const std::vector<Mapping>& mappings() const { return mappings_; }
    const Mapping* at(std::uint64_t address) const { return mappingAt(mappings_, address); }
    /// Not open if the file has been deleted or replaced, and only root could still reach it. It also works
    /// after the process has ended.
    OpenFile open(const Mapping& mapping) const;

private:
    std::string folder_;
    OpenFile root_;
    std::vector<Mapping> mappings_;
};

}  // namespace slicescope
