#pragma once

#include <QSplitter>

#include "ui/common/document.h"
#include "ui/common/latest_job.h"

class QComboBox;
class QPushButton;

namespace slicescope {

class SqlEditor;
class TableView;

/// A query, its history, and its rows, which lead to the timeline.
class SqlView : public QSplitter {
public:
    SqlView(SharedDocument document, const ShowEvidence& showEvidence);

    void run(const QString& sql);
    TableView& rows() const { return *rows_; }
    bool busy() const;

private:
    void runTyped();
    void listHistory();

    SharedDocument document_;
    SqlEditor* editor_;
    QComboBox* history_;
    QPushButton* run_;
    TableView* rows_;
    LatestJob job_;
};

}  // namespace slicescope
