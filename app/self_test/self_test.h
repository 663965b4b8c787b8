#pragma once

#include <string>

#include "analysis/io/export/output.h"

namespace slicescope::self_test {

/// Tries every way of recording on this machine's GPU, and prints each verdict as it comes. Writes them, with
/// the logs and traces, into a gzipped tar archive. Returns whether none failed.
bool runAll(const Output& archive, const std::string& cupti, bool usesManagedMemory);

}  // namespace slicescope::self_test
