#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "collector/attach/borrowed_thread.h"
#include "collector/base/open_file.h"

namespace slicescope::attach {

/// A library on our side, and the ways of getting it into a target.
class LibraryFile {
public:
    explicit LibraryFile(const std::filesystem::path& path);

    std::string fileName() const { return path_.filename(); }

    /// Has the thread call dlopen. Returns the handle.
    Address load(BorrowedThread& thread, pid_t pid, pid_t threadId, const Memory& memory,
                 const Runtime& runtime) const;

private:
    bool isVisibleTo(BorrowedThread& thread, Address path, const Memory& memory) const;
    void copyInto(const OpenFile& memfd) const;

    std::filesystem::path path_;
    struct stat identity_ {};
    std::string content_;
};

}  // namespace slicescope::attach
