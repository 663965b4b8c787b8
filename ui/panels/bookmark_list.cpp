#include "ui/panels/bookmark_list.h"

#include <QInputDialog>
#include <QMenu>
#include <QVBoxLayout>

#include "analysis/io/export/bookmarks.h"
#include "analysis/table/format.h"
#include "collector/base/error.h"
#include "ui/common/command.h"
#include "ui/common/link_label.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {

BookmarkList::BookmarkList(SharedDocument document, Surroundings around)
    : document_(std::move(document)), around_(std::move(around)) {
    setObjectName("bookmarks");
    (new QVBoxLayout(this))->setContentsMargins({});
    change({});
}

void BookmarkList::add(Span span, ProcessId process) {
    const Trace& trace = document_->analysis.trace;
    span = span.clippedTo(trace.span());
    askForNote({{span.start - trace.span().start, span.end - trace.span().start},
                process != kNone ? std::optional(trace.catalog().processes()[process].pid) : std::nullopt},
               true);
}

void BookmarkList::askForNote(const Bookmark& bookmark, bool isNew) {
    auto* dialog = new QInputDialog(this);
    dialog->setObjectName("note");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Bookmark");
    dialog->setLabelText(qt("A note on the " + formatDuration(bookmark.span.length()) + " from " +
                            formatCell(bookmark.span.start, Unit::Time, 0) + ":"));
    dialog->setTextValue(qt(bookmark.note));
    dialog->resize(480, 0);
    connect(dialog, &QInputDialog::textValueSelected, this, [this, bookmark, isNew](const QString& note) {
        change([&](std::vector<Bookmark>& all) {
            if (!isNew) {
                std::erase(all, bookmark);
            }
            all.push_back({bookmark.span, bookmark.pid,
                           note.trimmed().isEmpty() ? "Bookmark" : printable(note.trimmed().toStdString())});
        });
    });
    dialog->open();
}

void BookmarkList::change(const std::function<void(std::vector<Bookmark>&)>& edit) {
    try {
        std::vector<Bookmark> all = readBookmarks(around_.file);
        if (edit) {
            edit(all);
            std::ranges::stable_sort(all, {}, [](const Bookmark& one) { return one.span.start; });
            around_.saver.saveBytes({around_.file, true},
                                    [&](const WriteBytes& write) { write(bookmarksAsJson(all)); });
        }
        list(all);
    } catch (const Error& error) {
        around_.showFailure(qt(capitalised(printable(error.what()))));
    }
}

void BookmarkList::list(const std::vector<Bookmark>& bookmarks) {
    constexpr std::size_t kMostLinks = 200;
    const Trace& trace = document_->analysis.trace;
    if (page_ != nullptr) {
        // One of its menus may be in the middle of its click.
        page_->hide();
        page_->deleteLater();
    }
    auto* column = new QVBoxLayout(page_ = new QWidget);
    column->setContentsMargins({});
    layout()->addWidget(page_);
    std::vector<std::pair<Span, std::string>> flags;
    for (const Bookmark& bookmark : bookmarks) {
        const Span span =
            Span{trace.span().start + bookmark.span.start, trace.span().start + bookmark.span.end}.clippedTo(
                trace.span());
        flags.emplace_back(span, bookmark.note);
        if (flags.size() == 1) {
            column->addWidget(headingLabel("Bookmarks"));
        }
        if (flags.size() > kMostLinks) {
            continue;
        }
        auto* link = new LinkLabel(
            qt(formatCell(bookmark.span.start, Unit::Time, 0) + "  " + elided(bookmark.note, 500)),
            [this, span, process = bookmark.processIn(trace)] { around_.showEvidence(span, process); });
        link->setWordWrap(true);
        link->setContextMenuPolicy(Qt::ActionsContextMenu);
        addMenuItem(*link, "Edit the note…", [this, bookmark] { askForNote(bookmark, false); });
        addMenuItem(*link, "Remove the bookmark", [this, bookmark] {
            change([&](std::vector<Bookmark>& all) { std::erase(all, bookmark); });
        });
        column->addWidget(link);
    }
    around_.onChange(std::move(flags));
}

}  // namespace slicescope
