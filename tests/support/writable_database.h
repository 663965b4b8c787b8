#pragma once

#include <fstream>

#include "collector/sqlite/sqlite.h"

namespace slicescope::test {

/// Creates the file if there is none.
inline sqlite::Database writableDatabase(const std::filesystem::path& path) {
    // Closing a descriptor would drop the locks that this process holds on an existing file.
    if (!std::filesystem::exists(path)) {
        const std::ofstream created(path);
    }
    return {path, std::filesystem::absolute(path), nullptr};
}

}  // namespace slicescope::test
