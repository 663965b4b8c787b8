#pragma once

#include <QWidget>

#include "analysis/report/table.h"
#include "ui/document.h"

class QLabel;
class QTableView;

namespace slicescope {

class TableModel;

/// Any report table: sortable, with its note beneath, or why it is empty. Activating a row shows its
/// evidence.
class TableView : public QWidget {
public:
    /// The name becomes the grid's object name.
    TableView(const QString& name, SharedDocument document, const ShowEvidence& showEvidence);

    void setTable(Table table);
    bool hasRows() const;
    /// With its rows in the order in which they are shown.
    Table sortedTable() const;
    void setMessage(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void fitColumns();

    TableModel* model_;
    QTableView* grid_;
    QLabel* message_;
    QLabel* note_;
};

}  // namespace slicescope
