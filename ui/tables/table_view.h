#pragma once

#include <QWidget>

#include "analysis/table/table.h"
#include "ui/common/document.h"

class QLabel;
class QMenu;
class QTableView;

namespace slicescope {

class TableModel;

/// Any report table: sortable, with its note beneath, or why it is empty. Activating a row shows its
/// evidence.
class TableView : public QWidget {
public:
    /// The name becomes the grid's object name.
    TableView(const QString& name, SharedDocument document, const ShowEvidence& showEvidence);

    /// The row is one of the table's, or null if none is chosen.
    std::function<void(const std::shared_ptr<const Table>&, const Row*)> onChoice;
    /// Adds to the context menu of a row.
    std::function<void(QMenu&, const Table&, const Row&)> extendMenu;

    void setTable(Table table);
    void setTable(std::shared_ptr<const Table> table);
    void setMessage(const QString& message);
    void setFilter(const QString& text);
    void selectRowWith(ProcessId process, std::string_view key, const Cell& value);

    /// Before filtering.
    bool hasRows() const;
    bool busy() const;
    /// With the rows that are shown, in their order.
    Table shownTable() const;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void copyRows() const;
    void showMenu(QPoint point, const ShowEvidence& showEvidence);
    void showRows();
    void fitColumns();

    TableModel* model_;
    QTableView* grid_;
    QLabel* message_;
    QLabel* note_;
    bool isFiltered_ = false;
    /// What each column needs; empty until the rows are first shown.
    std::vector<int> widths_;
};

}  // namespace slicescope
