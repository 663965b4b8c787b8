#include "ui/timeline/timeline_bar.h"

#include <QAction>
#include <QComboBox>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

#include "analysis/table/format.h"
#include "analysis/timeline/search.h"
#include "ui/common/command.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope {
namespace {

QToolButton* arrowFor(QAction* action, Qt::ArrowType arrow) {
    auto* button = new QToolButton;
    button->setArrowType(arrow);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    button->setAccessibleName(action->text());
    button->setToolTip(action->text() + " (" + action->shortcut().toString(QKeySequence::NativeText) + ")");
    QObject::connect(button, &QToolButton::clicked, action, &QAction::trigger);
    return button;
}

}  // namespace

TimelineBar::TimelineBar(SharedDocument document, TimelineView& timeline, QAction* back, QAction* forward)
    : document_(std::move(document)), timeline_(timeline), count_(quietLabel()) {
    rows_ = addField("row_filter", "Filter rows");
    text_ = addField("search", "Search kernels, calls, NVTX and gaps (Ctrl+F)");
    const int digit = fontMetrics().horizontalAdvance('0');
    rows_->setFixedWidth(15 * digit);
    text_->setMaximumWidth(50 * digit);
    count_->setObjectName("matches");
    count_->setWordWrap(false);
    auto* colouring = new QComboBox;
    colouring->setObjectName("colouring");
    colouring->setAccessibleName("Colour by");
    colouring->addItems({"Colour by process", "Colour by kernel", "Colour by stream"});

    addCommand(*this, "Search", {QKeySequence::Find, Qt::Key_Slash}, [this] { focusOn(*text_); });
    QAction* next = addCommand(*this, "Next match", {Qt::Key_F3}, [this] { search(Step::Next); });
    QAction* previous =
        addCommand(*this, "Previous match", {Qt::SHIFT | Qt::Key_F3}, [this] { search(Step::Previous); });
    addCommand(*this, "Filter the rows", {Qt::CTRL | Qt::Key_K}, [this] { focusOn(*rows_); });
    addCommand(*this, "Colour by process, kernel or stream", {Qt::Key_C}, [colouring] {
        colouring->setCurrentIndex((colouring->currentIndex() + 1) % colouring->count());
    });
    connect(rows_, &QLineEdit::textChanged, this,
            [this](const QString& text) { timeline_.filterRows(text.toStdString()); });
    connect(text_, &QLineEdit::textChanged, this, [this] { search(Step::None); });
    connect(colouring, &QComboBox::currentIndexChanged, this,
            [this](int index) { timeline_.setColouring(static_cast<Colouring>(index)); });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(3, 3, 3, 3);
    layout->setSpacing(4);
    for (QAction* const action : {back, forward}) {
        auto* button = new QToolButton;
        action->setIconText(action == back ? "← Back" : "Forward →");
        action->setToolTip(action->text() + " (" + action->shortcut().toString(QKeySequence::NativeText) +
                           ")");
        button->setDefaultAction(action);
        button->setObjectName(action->text().toLower());
        button->setAutoRaise(true);
        button->setFocusPolicy(Qt::NoFocus);
        layout->addWidget(button);
    }
    layout->addWidget(rows_);
    layout->addWidget(text_, 3);
    layout->addWidget(arrowFor(previous, Qt::UpArrow));
    layout->addWidget(arrowFor(next, Qt::DownArrow));
    layout->addWidget(count_, 2);
    layout->addWidget(colouring);
}

QLineEdit* TimelineBar::addField(const QString& name, const QString& hint) {
    QLineEdit* field = searchField(name, hint);
    field->installEventFilter(this);
    return field;
}

bool TimelineBar::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::KeyPress && event->type() != QEvent::ShortcutOverride) {
        return false;
    }
    const auto* press = static_cast<QKeyEvent*>(event);
    const bool isEnter = press->key() == Qt::Key_Return || press->key() == Qt::Key_Enter;
    if (!isEnter && press->key() != Qt::Key_Escape) {
        return false;
    }
    event->accept();
    if (event->type() == QEvent::ShortcutOverride) {
        return true;
    }
    if (isEnter && watched == text_) {
        search(press->modifiers().testFlag(Qt::ShiftModifier) ? Step::Previous : Step::Next);
        return true;
    }
    if (!isEnter) {
        static_cast<QLineEdit*>(watched)->clear();
    }
    timeline_.setFocus();
    return true;
}

void TimelineBar::search(Step step) {
    if (text_->text().isEmpty()) {
        searchJob_.discard();
        count_->clear();
        timeline_.setHighlight(nullptr);
        return;
    }
    using Result = std::pair<std::shared_ptr<const NameFilter>, Matches>;
    searchJob_.start(
        [document = document_, text = text_->text().toStdString(), from = timeline_.selectedEvent(),
         time = timeline_.state().viewport.range.start, step] {
            const auto filter = std::make_shared<const NameFilter>(document->timeline, text);
            return Result(
                filter, slicescope::search(document->timeline, *filter, from, time, step != Step::Previous));
        },
        [this, step](const Result& result) {
            const Matches& matches = result.second;
            timeline_.setHighlight(result.first);
            if (step != Step::None && matches.found) {
                timeline_.jumpToEvent(*matches.found);
                count_->setText(qt(formatCount(matches.place) + " of " + formatCount(matches.count)));
            } else {
                count_->setText(matches.count == 0 ? "No match"
                                                   : qt(counted(matches.count, "match", "matches")));
            }
        },
        [this](const std::string& line) { count_->setText(qt(line)); });
}

}  // namespace slicescope
