#pragma once

#include <QWidget>

#include "analysis/io/export/saving.h"
#include "analysis/table/bookmark.h"
#include "ui/common/document.h"

namespace slicescope {

/// A trace's bookmarks, each of which leads to its place. Every change is saved beside the trace at once.
class BookmarkList : public QWidget {
public:
    struct Surroundings {
        std::filesystem::path file;
        Saver saver;
        ShowEvidence showEvidence;
        /// Gets each one's span and note, at first and after every change.
        std::function<void(std::vector<std::pair<Span, std::string>>)> onChange;
        std::function<void(const QString&)> showFailure;
    };

    BookmarkList(SharedDocument document, Surroundings around);

    /// Asks for the note first. Takes kNone too.
    void add(Span span, ProcessId process);

private:
    void askForNote(const Bookmark& bookmark, bool isNew);
    /// Starts from the file, which another window may have changed. One that cannot be read is never
    /// replaced.
    void change(const std::function<void(std::vector<Bookmark>&)>& edit);
    void list(const std::vector<Bookmark>& bookmarks);

    SharedDocument document_;
    Surroundings around_;
    QWidget* page_ = nullptr;
};

}  // namespace slicescope
