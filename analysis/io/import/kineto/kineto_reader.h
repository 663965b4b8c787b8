#pragma once

#include <filesystem>
#include <functional>

#include "analysis/io/import/kineto/kineto_record.h"

namespace slicescope::kineto {

/// Places where the file is not JSON.
struct Flaws {
    std::int64_t count = 0;
    /// In the unpacked file.
    std::int64_t firstOffset = 0;
};

struct Damage {
    Flaws repaired;
    Flaws skipped;
    bool isCut = false;
    /// Of the unpacked file.
    std::int64_t size = 0;
};

/// Each record is valid only during its call.
struct Visitor {
    std::function<void(const Record&)> onEvent;
    std::function<void(const Record&)> onDevice;
    /// Any other member of the outermost object.
    std::function<void(std::string_view key, const Record&)> onMember;
};

/// Reads a Chrome trace one event at a time, so that a broken one costs no other. Throws Error beyond the
/// limits on nesting and length.
Damage readRecords(const std::filesystem::path& path, const Visitor& visitor);

}  // namespace slicescope::kineto
