#pragma once

#include <cstdint>
#include <string_view>

namespace slicescope::python {

/// The line of the instruction at that offset in bytes, by a code object's table in the format of that minor
/// version. An instruction that has no line gets that of the one before.
int lineAt(std::string_view table, int minor, int firstLine, std::int64_t offset);

}  // namespace slicescope::python
