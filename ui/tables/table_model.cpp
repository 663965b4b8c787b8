#include "ui/tables/table_model.h"

#include "analysis/table/format.h"
#include "analysis/table/terms.h"
#include "analysis/timeline/search.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {
namespace {

struct Arrangement {
    std::shared_ptr<const Table> table;
    std::vector<std::size_t> shown;
    std::string filter;
    std::optional<std::size_t> sortColumn;
    bool isAscending = true;

    bool keeps(const Row& row) const {
        return filter.empty() || std::ranges::any_of(shown, [&](std::size_t column) {
                   const auto* text = std::get_if<std::string>(&row.cells[column]);
                   if (text != nullptr && table->columns[column].holdsCause() &&
                       holdsIgnoringCase(causeOf(*text).title, filter)) {
                       return true;
                   }
                   return text != nullptr ? holdsIgnoringCase(*text, filter)
                                          : table->columns[column].unit == Unit::Id &&
                                                formatCell(row.cells[column], Unit::Id, 0) == filter;
               });
    }

    std::vector<std::uint32_t> operator()() const {
        std::vector<std::uint32_t> order;
        for (std::uint32_t row = 0; row < table->rows.size(); ++row) {
            if (keeps(table->rows[row])) {
                order.push_back(row);
            }
        }
        if (sortColumn) {
            std::ranges::stable_sort(order, [&](std::uint32_t a, std::uint32_t b) {
                return table->rows[isAscending ? a : b].cells[*sortColumn] <
                       table->rows[isAscending ? b : a].cells[*sortColumn];
            });
        }
        return order;
    }
};

}  // namespace

void TableModel::setTable(std::shared_ptr<const Table> table) {
    beginResetModel();
    releaseElsewhere(std::exchange(table_, std::move(table)));
    order_.clear();
    shown_.clear();
    for (std::size_t column = 0; column < table_->columns.size(); ++column) {
        if (table_->columns[column].shown != Shown::JsonOnly) {
            shown_.push_back(column);
        }
    }
    endResetModel();
    arrange();
}

void TableModel::setFilter(const std::string& text) {
    filter_ = text;
    arrange();
}

void TableModel::sort(int column, Qt::SortOrder order) {
    sortColumn_ = column;
    sortOrder_ = order;
    arrange();
}

void TableModel::arrange() {
    // So few take less time than a frame does.
    constexpr std::size_t kFewRows = 5000;
    const bool isSorted = sortColumn_ >= 0 && sortColumn_ < columnCount();
    const Arrangement arrangement{table_, shown_, filter_,
                                  isSorted ? std::optional(shown_[sortColumn_]) : std::nullopt,
                                  sortOrder_ == Qt::AscendingOrder};
    const auto adopt = [this](std::vector<std::uint32_t> order) {
        beginResetModel();
        order_ = std::move(order);
        endResetModel();
    };
    if (table_->rows.size() <= kFewRows) {
        job_.discard();
        adopt(arrangement());
    } else {
        job_.start(arrangement, adopt, [](const std::string&) {});
    }
}

Table TableModel::shownTable() const {
    Table shown{table_->name,     table_->title, table_->columns, {},
                table_->whyEmpty, table_->note,  table_->layout,  table_->shownCell};
    for (const std::uint32_t row : order_) {
        shown.rows.push_back(table_->rows[row]);
    }
    return shown;
}

int TableModel::rowWith(ProcessId process, std::string_view key, const Cell& value) const {
    const auto column = std::ranges::find(table_->columns, key, &Column::key) - table_->columns.begin();
    // In the order of memory, which is many times quicker than the sorted one.
    const auto row = std::ranges::find_if(table_->rows, [&](const Row& one) {
        return one.process == process && one.cells.at(column) == value;
    });
    const auto place = std::ranges::find(order_, row - table_->rows.begin());
    return place == order_.end() ? -1 : static_cast<int>(place - order_.begin());
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(order_.size());
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
        return {};
    }
    if (role == Qt::TextAlignmentRole) {
        return alignmentOf(section);
    }
    if (role == Qt::ToolTipRole) {
        return meaningTooltip(columnAt(section).meaning);
    }
    return role == Qt::DisplayRole ? qt(' ' + columnAt(section).title + ' ') : QVariant();
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Row& row = rowAt(index.row());
    const Unit unit = columnAt(index.column()).unit;
    const auto text = [&] {
        return qt(shownCell(*table_, row, shown_[index.column()], document_->analysis.trace.span().start));
    };
    switch (role) {
        case Qt::DisplayRole: return text();
        case Qt::ToolTipRole:
            return columnAt(index.column()).holdsCause() ? meaningTooltip(meaningOf(text().toStdString()))
                   : unit == Unit::Text                  ? plainTooltip(text())
                                                         : QVariant();
        case Qt::TextAlignmentRole: return alignmentOf(index.column());
        case Qt::DecorationRole:
            return index.column() == 0 && row.process != kNone
                       ? processSwatch(document_->timeline.colourOf(row.process))
                       : QVariant();
        default: return {};
    }
}

int TableModel::alignmentOf(int column) const {
    const Unit unit = columnAt(column).unit;
    return static_cast<int>(Qt::AlignVCenter |
                            (unit == Unit::Text || unit == Unit::Id ? Qt::AlignLeft : Qt::AlignRight));
}

}  // namespace slicescope
