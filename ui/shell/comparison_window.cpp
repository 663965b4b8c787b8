#include "ui/shell/comparison_window.h"

#include <QLabel>
#include <QScrollArea>
#include <QShortcut>
#include <QSplitter>
#include <QTabWidget>
#include <QVBoxLayout>

#include "analysis/timeline/palette.h"
#include "ui/charts/change_picture.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/tables/table_view.h"

namespace slicescope {
namespace {

void addPicture(QVBoxLayout& page, const FramePictures& pictures) {
    auto* line = new QHBoxLayout;
    line->addWidget(headingLabel(qt("A typical frame of " + pictures.title)), 1);
    for (const auto& [tone, meaning] : kChangeKey) {
        QPixmap colour(12, 12);
        colour.fill(toneRgb(tone, kUnchangedKernelRgb));
        auto* swatch = new QLabel;
        swatch->setPixmap(colour);
        line->addWidget(swatch);
        line->addWidget(new QLabel(meaning));
        line->addSpacing(8);
    }
    page.addLayout(line);
    auto* picture = new ChangePicture;
    picture->setPictures(pictures, kUnchangedKernelRgb);
    page.addWidget(picture);
    page.addSpacing(8);
}

}  // namespace

ComparisonWindow::ComparisonWindow(const Report& comparison, const SharedDocument& base, QWidget* parent)
    : QWidget(parent, Qt::Window) {
    setObjectName("comparison");
    setWindowTitle("Comparison – Slicescope");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(parent->size());
    connect(new QShortcut(QKeySequence::Cancel, this), &QShortcut::activated, this, &QWidget::close);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    auto* area = new QScrollArea;
    styleAsPage(*area);
    QVBoxLayout* const page = freshPage(*area);
    for (const FramePictures& pictures : comparison.pictures) {
        addPicture(*page, pictures);
    }
    page->addWidget(headingLabel("What changed"));
    for (const std::string& paragraph : comparison.summary) {
        page->addWidget(selectable(plainLabel(qt(paragraph))));
    }
    page->addStretch(1);

    auto* tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    for (const Table& table : comparison.tables) {
        auto* view = new TableView(qt("compared_" + table.name), base, [](Span, ProcessId) {});
        tabs->setTabToolTip(tabs->addTab(view, qt(table.title).section(", per ", 0, 0)), qt(table.title));
        view->setTable(table);
        if (view->hasRows() && !static_cast<TableView*>(tabs->currentWidget())->hasRows()) {
            tabs->setCurrentWidget(view);
        }
    }
    auto* both = new QSplitter(Qt::Vertical);
    both->addWidget(area);
    both->addWidget(tabs);
    both->setSizes({6000, 4000});
    layout->addWidget(both);
}

}  // namespace slicescope
