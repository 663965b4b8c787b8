#include "ui/shell/comparison_window.h"

#include <QLabel>
#include <QShortcut>
#include <QTabWidget>
#include <QVBoxLayout>

#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/tables/table_view.h"

namespace slicescope {

ComparisonWindow::ComparisonWindow(const Report& comparison, const SharedDocument& base, QWidget* parent)
    : QWidget(parent, Qt::Window) {
    setObjectName("comparison");
    setWindowTitle("Comparison – Slicescope");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(parent->size());
    connect(new QShortcut(QKeySequence::Cancel, this), &QShortcut::activated, this, &QWidget::close);

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(headingLabel("What changed"));
    for (const std::string& paragraph : comparison.summary) {
        QLabel* label = plainLabel(qt(paragraph));
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        layout->addWidget(label);
    }
    auto* tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    for (const Table& table : comparison.tables) {
        auto* view = new TableView(qt("compared_" + table.name), base, [](Span, ProcessId) {});
        tabs->addTab(view, qt(table.title));
        view->setTable(table);
        if (view->hasRows() && !static_cast<TableView*>(tabs->currentWidget())->hasRows()) {
            tabs->setCurrentWidget(view);
        }
    }
    layout->addSpacing(6);
    layout->addWidget(tabs, 1);
}

}  // namespace slicescope
