#pragma once

#include <string>

#include "collector/base/open_file.h"

// Makes SQLite write only to files that we have created. Left to itself, it follows symbolic links and
// adopts whatever it finds under the names of a database's side files.
namespace slicescope::sqlite {

/// The name of a VFS that takes names as they are, and sees no journal. It is for lent files.
const char* lentFilesVfs();

/// While this lives, SQLite gets this file when it opens the name, whatever the name leads to by then.
class LentFile {
public:
    LentFile(std::string name, OpenFile file);
    LentFile(const LentFile&) = delete;
    LentFile& operator=(const LentFile&) = delete;
    /// SQLite must have closed the file: closing any descriptor drops all of a process's locks on it.
    ~LentFile();

    const std::string& name() const { return name_; }
    int descriptor() const { return file_.get(); }
    void rename(std::string name);

private:
    std::string name_;
    OpenFile file_;
};

}  // namespace slicescope::sqlite
