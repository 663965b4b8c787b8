#pragma once

#include <QAbstractTableModel>

#include "analysis/table/table.h"
#include "ui/common/document.h"
#include "ui/common/latest_job.h"

namespace slicescope {

/// A report's table, sorted by value and filtered by text. A long one is put in order off the UI thread.
class TableModel : public QAbstractTableModel {
public:
    TableModel(SharedDocument document, QObject* parent)
        : QAbstractTableModel(parent), document_(std::move(document)) {}

    void setTable(std::shared_ptr<const Table> table);
    /// Keeps the rows in whose names or ids the text occurs.
    void setFilter(const std::string& text);
    bool busy() const { return job_.running(); }

    const Table& table() const { return *table_; }
    const std::shared_ptr<const Table>& sharedTable() const { return table_; }
    const Column& columnAt(int column) const { return table_->columns[shown_[column]]; }
    const Row& rowAt(int row) const { return table_->rows[order_[row]]; }
    /// With the rows that are shown, in their order.
    Table shownTable() const;
    /// -1 if no row of the process has that value under the key.
    int rowWith(ProcessId process, std::string_view key, const Cell& value) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    /// Column -1 keeps the report's own order.
    void sort(int column, Qt::SortOrder order) override;

private:
    void arrange();
    int alignmentOf(int column) const;

    SharedDocument document_;
    std::shared_ptr<const Table> table_ = std::make_shared<const Table>();
    std::vector<std::size_t> shown_;
    std::vector<std::uint32_t> order_;
    std::string filter_;
    int sortColumn_ = -1;
    Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
    LatestJob job_;
};

}  // namespace slicescope
