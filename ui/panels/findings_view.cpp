#include "ui/panels/findings_view.h"

#include "analysis/table/format.h"
#include "analysis/table/terms.h"
#include "ui/common/card.h"
#include "ui/common/link_label.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {

FindingsView::FindingsView(SharedDocument document, ShowEvidence showEvidence, QWidget* bookmarks)
    : document_(std::move(document)), showEvidence_(std::move(showEvidence)), bookmarks_(bookmarks) {
    setObjectName("answer");
    styleAsPage(*this);
    QVBoxLayout* const column = freshPage(*this);
    column->addWidget(quietLabel("Working…"));
    column->addWidget(bookmarks_);
    column->addStretch(1);
}

void FindingsView::focusOnFirst() {
    (entries_.empty() ? static_cast<QWidget*>(this) : entries_.front().card)->setFocus();
}

QWidget* FindingsView::cardOf(const Table& findings, const Row& row) {
    const auto text = [&](std::string_view key, Unit unit = Unit::Text) {
        return formatCell(findings.cell(row, key), unit, 0);
    };
    const Cause& cause = causeOf(text("id"));
    auto* card = new Card(processColour(document_->timeline.colourOf(row.process)));
    card->setObjectName("finding");
    card->setAccessibleName(qt(text("headline")));
    card->setToolTip(meaningTooltip(cause.meaning));
    card->setCursor(Qt::PointingHandCursor);
    card->column().setContentsMargins(10, 3, 6, 3);

    auto* line = new QHBoxLayout;
    const std::string whose = row.process != kNone ? document_->analysis.trace.processLabel(row.process) : "";
    const bool costs = findings.cell(row, "cost_ns") != Cell(Nanos{0});
    for (QLabel* const label : {headingLabel(qt(cause.title)), quietLabel(qt(whose)),
                                plainLabel(costs ? qt(text("cost_ns", Unit::Duration)) : "")}) {
        const bool givesWay = line->count() == 1;
        label->setWordWrap(false);
        label->setMinimumWidth(givesWay ? 1 : 0);
        line->addWidget(label, givesWay ? 1 : 0);
    }
    card->column().addLayout(line);

    // The names of CUDA's flags stay whole.
    constexpr qsizetype kLongestRun = 32;
    auto* body = new QVBoxLayout(new QWidget);
    body->setContentsMargins({});
    body->addWidget(plainLabel(breakable(text("message"), kLongestRun)));
    body->addWidget(quietLabel(breakable(text("advice"), kLongestRun)));
    card->column().addWidget(body->parentWidget());
    body->parentWidget()->hide();
    connect(card, &Card::clicked, this, [this, index = entries_.size()] {
        entries_[index].body->isHidden() ? open(index) : entries_[index].body->hide();
    });
    entries_.push_back({card, body->parentWidget(), row.evidence, row.process});
    return card;
}

void FindingsView::open(std::size_t finding) {
    for (const Entry& entry : entries_) {
        entry.body->setVisible(&entry - entries_.data() == static_cast<std::ptrdiff_t>(finding));
    }
    if (finding < entries_.size() && entries_[finding].evidence) {
        showEvidence_(*entries_[finding].evidence, entries_[finding].process);
    }
}

void FindingsView::addParagraphs(QVBoxLayout& column, const Report& report, const QString& title) {
    auto* words = new QVBoxLayout(new QWidget);
    words->setContentsMargins({});
    for (const std::string& paragraph : report.summary) {
        words->addWidget(selectable(plainLabel(qt(paragraph))));
    }
    const auto show = [title, body = words->parentWidget()](QLabel& link, bool isShown) {
        body->setVisible(isShown);
        link.setText((isShown ? "▾ " : "▸ ") + title);
    };
    auto* const link = new LinkLabel(title, [this, show, body = words->parentWidget()] {
        showsParagraphs_ = body->isHidden();
        show(*findChild<QLabel*>("in_words"), showsParagraphs_);
    });
    link->setObjectName("in_words");
    column.addWidget(link);
    column.addWidget(words->parentWidget());
    // With no line of a summary, they are all that there is to say.
    show(*link, showsParagraphs_ || report.leadingParagraphs > 0 || report.table("summary")->rows.empty());
}

void FindingsView::showReport(const Report& report, std::optional<Span> range) {
    constexpr std::size_t kMostCards = 40;
    bookmarks_->setParent(this);
    entries_.clear();
    QVBoxLayout* column = freshPage(*this);
    column->setSpacing(4);
    const std::string where = range ? " in the selected " + formatDuration(range->length()) : "";
    const Table& findings = *report.findings();
    column->addWidget(headingLabel(qt("Findings" + where)));
    const auto shown = std::span(findings.rows).first(std::min(findings.rows.size(), kMostCards));
    for (const Row& row : shown) {
        column->addWidget(cardOf(findings, row));
    }
    if (const auto rest = std::ssize(findings.rows) - std::ssize(shown); rest > 0 || shown.empty()) {
        column->addWidget(quietLabel(qt(
            rest > 0 ? "An exported report has " + counted(rest, "smaller one") + "." : findings.whyEmpty)));
    }
    column->addWidget(bookmarks_);
    bookmarks_->show();
    column->addSpacing(4);
    addParagraphs(*column, report, range ? "The selected range in words" : "The trace in words");
    column->addStretch(1);
}

}  // namespace slicescope
