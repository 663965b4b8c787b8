#include "ui/tables/table_view.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QMenu>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QVBoxLayout>
#include <numeric>

#include "analysis/table/format.h"
#include "ui/common/command.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/tables/table_model.h"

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
    grid_->setContextMenuPolicy(Qt::CustomContextMenu);
    connect(grid_, &QWidget::customContextMenuRequested, this,
            [this, showEvidence](QPoint point) { showMenu(point, showEvidence); });
    const auto tell = [this] {
        if (onChoice) {
            const QModelIndexList rows = grid_->selectionModel()->selectedRows();
            onChoice(model_->sharedTable(), rows.size() == 1 ? &model_->rowAt(rows.front().row()) : nullptr);
        }
    };
    connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this, tell);
    connect(model_, &TableModel::modelReset, this, tell);

    message_->setAlignment(Qt::AlignCenter);
    note_->setContentsMargins(6, 3, 6, 3);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(grid_, 1);
    layout->addWidget(message_, 1);
    layout->addWidget(note_);
    grid_->installEventFilter(this);
    connect(model_, &TableModel::modelReset, this, [this] { showRows(); });
    setMessage("Working…");
}

bool TableView::hasRows() const { return !model_->table().rows.empty(); }

bool TableView::busy() const { return model_->busy(); }

Table TableView::shownTable() const { return model_->shownTable(); }

void TableView::setMessage(const QString& message) { setTable(Table{.whyEmpty = message.toStdString()}); }

void TableView::setTable(Table table) { setTable(std::make_shared<const Table>(std::move(table))); }

void TableView::setTable(std::shared_ptr<const Table> table) {
    widths_.clear();
    model_->setTable(std::move(table));
}

void TableView::setFilter(const QString& text) {
    isFiltered_ = !text.isEmpty();
    model_->setFilter(text.toStdString());
}

void TableView::selectRowWith(ProcessId process, std::string_view key, const Cell& value) {
    if (const int row = hasRows() ? model_->rowWith(process, key, value) : -1; row >= 0) {
        grid_->selectRow(row);
        grid_->scrollTo(model_->index(row, 0));
    }
}

void TableView::showRows() {
    const Table& table = model_->table();
    const bool isEmpty = model_->rowCount() == 0;
    const std::string kept = formatCount(model_->rowCount()) + " of " +
                             counted(std::ssize(table.rows), "row") + " hold the filter's text. ";
    message_->setText(qt(!hasRows() ? table.whyEmpty : isFiltered_ ? kept : "Working…"));
    note_->setText(qt((isFiltered_ ? kept : "") + table.note));
    message_->setVisible(isEmpty);
    grid_->setVisible(!isEmpty);
    note_->setVisible(!isEmpty && !note_->text().isEmpty());
    fitColumns();
}

void TableView::resizeEvent(QResizeEvent* /*event*/) { fitColumns(); }

void TableView::showEvent(QShowEvent* /*event*/) { fitColumns(); }

void TableView::fitColumns() {
    if (model_->rowCount() == 0 || !isVisible()) {
        return;
    }
    const int digit = fontMetrics().horizontalAdvance('0');
    // A long name must leave room for the figures.
    const int widest =
        std::max(18 * digit, std::min(width() / 3, std::max(30 * digit, window()->width() / 5)));
    const int count = model_->columnCount();
    const bool endsInText = model_->columnAt(count - 1).unit == Unit::Text;
    QHeaderView& header = *grid_->horizontalHeader();
    header.setStretchLastSection(false);
    for (int column = static_cast<int>(widths_.size()); column < count; ++column) {
        grid_->setColumnHidden(column, false);
        grid_->resizeColumnToContents(column);
        widths_.push_back(grid_->columnWidth(column));
    }
    const auto capped = [&](int column) {
        return std::min(widths_[column],
                        column == count - 1 && endsInText ? std::max(18 * digit, widest / 2) : widest);
    };
    int excess = style()->pixelMetric(QStyle::PM_ScrollBarExtent) - width();
    for (int column = 0; column < count; ++column) {
        excess += capped(column);
    }
    // The lesser columns give way from the right, so that the rest need no scrolling.
    for (int column = count - 1; column >= 0; --column) {
        const bool givesWay = excess > 0 && model_->columnAt(column).shown == Shown::WhereThereIsRoom;
        excess -= givesWay ? capped(column) : 0;
        grid_->setColumnHidden(column, givesWay);
    }
    // What is left goes to the names that were cut short.
    for (int column = 0; column < count; ++column) {
        const int gain =
            grid_->isColumnHidden(column) ? 0 : std::clamp(-excess, 0, widths_[column] - capped(column));
        grid_->setColumnWidth(column, capped(column) + gain);
        excess += gain;
    }
    header.setStretchLastSection(endsInText && !grid_->isColumnHidden(count - 1));
}

bool TableView::eventFilter(QObject* /*watched*/, QEvent* event) {
    // Left to itself, the grid would copy one cell.
    if (event->type() != QEvent::KeyPress || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) {
        return false;
    }
    copyRows();
    return true;
}

void TableView::showMenu(QPoint point, const ShowEvidence& showEvidence) {
    const QModelIndex index = grid_->indexAt(point);
    if (!index.isValid()) {
        return;
    }
    popUpMenu(*this, grid_->viewport()->mapToGlobal(point), [&](QMenu& menu) {
        const Row& row = model_->rowAt(index.row());
        if (row.evidence) {
            addMenuItem(menu, "Show on the timeline",
                        [showEvidence, evidence = *row.evidence, process = row.process] {
                            showEvidence(evidence, process);
                        });
        }
        addMenuItem(menu, "Copy the selected rows", [this] { copyRows(); });
        if (extendMenu) {
            extendMenu(menu, model_->table(), row);
        }
    });
}

void TableView::copyRows() const {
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
}

}  // namespace slicescope
