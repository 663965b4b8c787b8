#pragma once

#include <QScrollArea>

#include "analysis/table/report.h"
#include "ui/common/document.h"

class QAbstractButton;
class QVBoxLayout;

namespace slicescope {

/// A line for each finding, of which one at a time is open. Beneath them are the bookmarks, and the report's
/// paragraphs.
class FindingsView : public QScrollArea {
public:
    /// `bookmarks` becomes part of it.
    FindingsView(SharedDocument document, ShowEvidence showEvidence, QWidget* bookmarks);

    /// No range stands for the whole trace.
    void showReport(const Report& report, std::optional<Span> range);
    /// Takes its row in the table of findings, and shows its worst instance too.
    void open(std::size_t finding);
    void focusOnFirst();

private:
    struct Entry {
        QAbstractButton* card;
        QWidget* body;
        std::optional<Span> evidence;
        ProcessId process;
    };

    QWidget* cardOf(const Table& findings, const Row& row);
    void addParagraphs(QVBoxLayout& column, const Report& report, const QString& title);

    SharedDocument document_;
    ShowEvidence showEvidence_;
    QWidget* bookmarks_;
    std::vector<Entry> entries_;
    bool showsParagraphs_ = false;
};

}  // namespace slicescope
