#include "ui/table_view.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QVBoxLayout>
#include <numeric>

#include "analysis/report/format.h"
#include "ui/theme.h"

namespace slicescope {

namespace {

/// Without a grid, a number would run into the name to its right.
class PaddedCells : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QString displayText(const QVariant& value, const QLocale& /*locale*/) const override {
        return ' ' + value.toString() + ' ';
    }
};

}  // namespace

class TableModel : public QAbstractTableModel {
public:
    TableModel(SharedDocument document, QObject* parent)
        : QAbstractTableModel(parent), document_(std::move(document)) {}

    void setTable(Table table) {
        beginResetModel();
        table_ = std::move(table);
        shown_.clear();
        for (std::size_t column = 0; column < table_.columns.size(); ++column) {
            if (table_.columns[column].shown != Shown::JsonOnly) {
                shown_.push_back(column);
            }
        }
        order_.resize(table_.rows.size());
        std::iota(order_.begin(), order_.end(), 0);
        endResetModel();
    }

    const Row& rowAt(int row) const { return table_.rows[order_[row]]; }

    Table sortedTable() const {
        Table sorted = table_;
        std::ranges::transform(order_, sorted.rows.begin(),
                               [&](std::size_t row) { return table_.rows[row]; });
        return sorted;
    }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(shown_.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
            return {};
        }
        if (role == Qt::TextAlignmentRole) {
            return alignmentOf(section);
        }
        return role == Qt::DisplayRole ? qt(' ' + columnAt(section).title + ' ') : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const Row& row = rowAt(index.row());
        const Unit unit = columnAt(index.column()).unit;
        const auto text = [&] {
            return qt(formatCell(row.cells[shown_[index.column()]], columnAt(index.column()),
                                 document_->analysis.trace.span().start));
        };
        switch (role) {
            case Qt::DisplayRole: return text();
            case Qt::ToolTipRole: return unit == Unit::Text ? plainTooltip(text()) : QVariant();
            case Qt::TextAlignmentRole: return alignmentOf(index.column());
            case Qt::DecorationRole:
                return index.column() == 0 && row.process != kNone
                           ? processSwatch(document_->timeline.colourOf(row.process))
                           : QVariant();
            default: return {};
        }
    }

    /// By value, not by text. Column -1 keeps the report's own order.
    void sort(int column, Qt::SortOrder order) override {
        if (column < 0 || column >= columnCount()) {
            return;
        }
        beginResetModel();
        std::ranges::stable_sort(order_, [&](std::size_t a, std::size_t b) {
            const Cell& first = table_.rows[a].cells[shown_[column]];
            const Cell& second = table_.rows[b].cells[shown_[column]];
            return order == Qt::AscendingOrder ? first < second : second < first;
        });
        endResetModel();
    }

private:
    const Column& columnAt(int column) const { return table_.columns[shown_[column]]; }
    int alignmentOf(int column) const {
        const Unit unit = columnAt(column).unit;
        return static_cast<int>(Qt::AlignVCenter |
                                (unit == Unit::Text || unit == Unit::Id ? Qt::AlignLeft : Qt::AlignRight));
    }

    SharedDocument document_;
    Table table_;
    std::vector<std::size_t> shown_;
    std::vector<std::size_t> order_;
};

TableView::TableView(const QString& name, SharedDocument document, const ShowEvidence& showEvidence)
    : model_(new TableModel(std::move(document), this)),
      grid_(new QTableView),
      message_(quietLabel()),
      note_(quietLabel()) {
    grid_->setObjectName(name);
    grid_->setModel(model_);
    grid_->setFrameShape(QFrame::NoFrame);
    grid_->setShowGrid(false);
    grid_->setItemDelegate(new PaddedCells(this));
    grid_->setWordWrap(false);
    grid_->setAlternatingRowColors(true);
    grid_->setTabKeyNavigation(false);
    grid_->setSelectionBehavior(QAbstractItemView::SelectRows);
    grid_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    grid_->setMinimumHeight(3 * fontMetrics().height());
    grid_->verticalHeader()->hide();
    grid_->verticalHeader()->setMinimumSectionSize(1);
    grid_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    grid_->horizontalHeader()->setHighlightSections(false);
    grid_->horizontalHeader()->setResizeContentsPrecision(50);
    grid_->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    grid_->setSortingEnabled(true);
    const auto jump = [this, showEvidence](const QModelIndex& index) {
        if (const Row& row = model_->rowAt(index.row()); row.evidence) {
            showEvidence(*row.evidence, row.process);
        }
    };
    connect(grid_, &QTableView::activated, this, jump);
    connect(grid_, &QTableView::clicked, this, jump);

    message_->setAlignment(Qt::AlignCenter);
    note_->setContentsMargins(6, 3, 6, 3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(grid_, 1);
    layout->addWidget(message_, 1);
    layout->addWidget(note_);
    grid_->installEventFilter(this);
    setMessage("Working…");
}

bool TableView::hasRows() const { return model_->rowCount() > 0; }

Table TableView::sortedTable() const { return model_->sortedTable(); }

void TableView::setMessage(const QString& message) {
    model_->setTable({});
    message_->setText(message);
    message_->show();
    grid_->hide();
    note_->hide();
}

void TableView::setTable(Table table) {
    if (table.rows.empty()) {
        setMessage(qt(table.whyEmpty));
        return;
    }
    note_->setText(qt(table.note));
    note_->setVisible(!table.note.empty());
    message_->hide();
    grid_->show();
    model_->setTable(std::move(table));
    const QHeaderView& header = *grid_->horizontalHeader();
    model_->sort(header.sortIndicatorSection(), header.sortIndicatorOrder());
    fitColumns();
}

void TableView::fitColumns() {
    const int widest = std::max(26 * fontMetrics().horizontalAdvance('0'), window()->width() / 6);
    const int last = model_->columnCount() - 1;
    const bool endsInText =
        (model_->headerData(last, Qt::Horizontal, Qt::TextAlignmentRole).toInt() & Qt::AlignLeft) != 0;
    grid_->horizontalHeader()->setStretchLastSection(false);
    grid_->resizeColumnsToContents();
    for (int column = 0; column <= last; ++column) {
        grid_->setColumnWidth(
            column, std::min(grid_->columnWidth(column), column == last && endsInText ? widest / 3 : widest));
    }
    grid_->horizontalHeader()->setStretchLastSection(endsInText);
}

bool TableView::eventFilter(QObject* /*watched*/, QEvent* event) {
    // Left to itself, the grid would copy one cell.
    if (event->type() != QEvent::KeyPress || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) {
        return false;
    }
    QModelIndexList rows = grid_->selectionModel()->selectedRows();
    std::sort(rows.begin(), rows.end());
    QString text;
    for (const QModelIndex& row : rows) {
        for (int column = 0; column < model_->columnCount(); ++column) {
            text += row.siblingAtColumn(column).data().toString() +
                    (column + 1 < model_->columnCount() ? '\t' : '\n');
        }
    }
    QGuiApplication::clipboard()->setText(text);
    return true;
}

}  // namespace slicescope
