#pragma once

#include <fcntl.h>

#include <cerrno>
#include <string>

#include "collector/base/open_file.h"

namespace slicescope::attach {

/// Owns a descriptor, which is negative if the file could not be opened.
class OpenAttempt {
public:
    explicit OpenAttempt(int descriptor) : file_(descriptor), failure_(descriptor < 0 ? errno : 0) {}
    OpenAttempt(const std::string& path, int flags) : OpenAttempt(open(path.c_str(), flags | O_CLOEXEC)) {}

    int get() const { return file_.get(); }
    /// The errno of opening it, or 0.
    int failure() const { return failure_; }

private:
    OpenFile file_;
    int failure_;
};

}  // namespace slicescope::attach
