#include "ui/shell/side_panel.h"

#include <QAction>
#include <QClipboard>
#include <QGridLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QScrollArea>

#include "analysis/features/findings/findings.h"
#include "analysis/table/format.h"
#include "analysis/timeline/details.h"
#include "ui/common/card.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

QScrollArea* scrollArea(const QString& name) {
    auto* area = new QScrollArea;
    area->setObjectName(name);
    styleAsPage(*area);
    return area;
}

/// Replaces what the area showed.
QVBoxLayout* freshPage(QScrollArea& area) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(10, 8, 10, 8);
    area.setWidget(page);
    return layout;
}

QLabel* selectable(QLabel* label) {
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setAlignment(Qt::AlignTop);
    return label;
}

/// Lets a C++ name wrap, though it has few spaces.
QString breakable(const std::string& name, qsizetype longestRun = 24) {
    constexpr QChar kZeroWidthSpace(0x200b);
    QString text;
    qsizetype run = 0;
    for (const QChar character : qt(name)) {
        text += character;
        run = character.isSpace() ? 0 : run + 1;
        const bool endsPart = character == '_' || character == '<' || (character == '(' && run > 1);
        if (!character.isHighSurrogate() && (run >= longestRun || endsPart)) {
            text += kZeroWidthSpace;
            run = 0;
        }
    }
    return text;
}

}  // namespace

SidePanel::SidePanel(SharedDocument document, ShowEvidence showEvidence)
    : QSplitter(Qt::Vertical),
      document_(std::move(document)),
      showEvidence_(std::move(showEvidence)),
      summary_(scrollArea("answer")),
      details_(scrollArea("details")) {
    setMinimumWidth(240);
    setChildrenCollapsible(false);
    addWidget(summary_);
    addWidget(details_);
    setSizes({5000, 5000});
    freshPage(*summary_)->addWidget(quietLabel("Working…"), 0, Qt::AlignTop);
    showDetails(std::nullopt);
}

void SidePanel::focusOnFindings() {
    QWidget* card = summary_->findChild<QWidget*>("finding");
    (card != nullptr ? card : summary_)->setFocus();
}

QWidget* SidePanel::findingCard(const Table& findings, const Row& row) {
    const auto text = [&](std::string_view key, Unit unit = Unit::Text) {
        return formatCell(findings.cell(row, key), unit, 0);
    };
    auto* card = new Card(processColour(document_->timeline.colourOf(row.process)));
    card->setObjectName("finding");
    card->setAccessibleName(qt(text("message")));
    QVBoxLayout* layout = &card->column();
    layout->addWidget(headingLabel(qt(findingHeadline(findings, row))));
    // The names of CUDA's flags stay whole.
    constexpr qsizetype kLongestRun = 32;
    layout->addWidget(plainLabel(breakable(text("message"), kLongestRun)));
    layout->addWidget(quietLabel(breakable(text("advice"), kLongestRun)));
    if (row.evidence) {
        card->setCursor(Qt::PointingHandCursor);
        card->setToolTip("Click to see the worst instance");
        connect(card, &Card::clicked, this, [this, evidence = *row.evidence, process = row.process] {
            showEvidence_(evidence, process);
        });
    }
    return card;
}

void SidePanel::showReport(const Report& report, std::optional<Span> range) {
    QVBoxLayout* layout = freshPage(*summary_);
    const std::string where = range ? " in the selected " + formatDuration(range->length()) : "";
    if (const Table* findings = report.findings()) {
        constexpr std::size_t kMostCards = 12;
        layout->addWidget(headingLabel(qt("Findings" + where)));
        const auto shown = std::span(findings->rows).first(std::min(findings->rows.size(), kMostCards));
        for (const Row& row : shown) {
            layout->addWidget(findingCard(*findings, row));
        }
        if (const auto rest = std::ssize(findings->rows) - std::ssize(shown); rest > 0 || shown.empty()) {
            layout->addWidget(
                quietLabel(qt(rest > 0 ? "An exported report has " + counted(rest, "smaller one") + "."
                                       : findings->whyEmpty)));
        }
        layout->addSpacing(4);
    }
    layout->addWidget(
        headingLabel(range ? qt("In the selected " + formatDuration(range->length())) : "In this trace"));
    for (const std::string& paragraph : report.summary) {
        layout->addWidget(selectable(plainLabel(qt(paragraph))));
    }
    layout->addStretch(1);
}

void SidePanel::showDetails(std::optional<EventRef> event) {
    details_->setVisible(event.has_value());
    QVBoxLayout* layout = freshPage(*details_);
    if (!event) {
        return;
    }
    const Details details = detailsOf(document_->timeline, *event);
    auto* swatch = new QLabel;
    swatch->setPixmap(processSwatch(document_->timeline.colourOf(details.process)));
    auto* title = new QHBoxLayout;
    title->addWidget(swatch);
    title->addWidget(headingLabel(breakable(details.title)), 1);
    layout->addLayout(title);

    auto* facts = new QGridLayout;
    facts->setVerticalSpacing(2);
    facts->setColumnStretch(1, 1);
    for (const auto& [name, value] : details.facts) {
        const int row = facts->rowCount();
        QLabel* label = quietLabel(qt(name));
        label->setWordWrap(false);
        label->setMinimumWidth(0);
        facts->addWidget(label, row, 0, Qt::AlignTop);
        facts->addWidget(selectable(plainLabel(qt(value))), row, 1);
    }
    layout->addLayout(facts);
    if (!details.fullName.empty()) {
        // The breaks would spoil a name that is selected and copied, so it is copied whole instead.
        QLabel* name = quietLabel(breakable(details.fullName));
        auto* copy = new QAction("Copy the full name", name);
        connect(copy, &QAction::triggered, name,
                [whole = qt(details.fullName)] { QGuiApplication::clipboard()->setText(whole); });
        name->addAction(copy);
        name->setContextMenuPolicy(Qt::ActionsContextMenu);
        layout->addWidget(name);
    }
    layout->addStretch(1);
}

}  // namespace slicescope
