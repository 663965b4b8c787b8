#include "ui/timeline/timeline_view.h"

#include <QContextMenuEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

#include "analysis/table/format.h"
#include "analysis/table/terms.h"
#include "analysis/timeline/details.h"
#include "ui/common/qt_text.h"
#include "ui/timeline/timeline_painter.h"

namespace slicescope {
namespace {

constexpr int kLeastDrag = 4;
constexpr double kWheelNotch = 120;

}  // namespace

TimelineView::TimelineView(SharedDocument document)
    : document_(std::move(document)),
      state_(document_->timeline, fontMetrics().height(), document_->shown),
      bounds_(around(document_->analysis.trace.span(), kFitMargin)),
      scrollBar_(new QScrollBar(Qt::Vertical, this)) {
    setAccessibleName("Timeline");
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(480, 160);
    connect(scrollBar_, &QScrollBar::valueChanged, this, [this](int value) {
        state_.scroll = value;
        update();
    });
    addCommands();
    state_.overviewport.range = confined(bounds_, bounds_);
    showRange(around(state_.timeline.openingRange(), kFitMargin));
}

void TimelineView::arrange() {
    const int bar = scrollBar_->sizeHint().width();
    state_.arrange(size(), fontMetrics(), bar);
    scrollBar_->setGeometry(width() - bar, state_.rows.top(), bar, state_.rows.height());
    scrollBar_->setRange(0, std::max(0, state_.stack.height() - state_.rows.height()));
    scrollBar_->setPageStep(state_.rows.height());
    scrollBar_->setSingleStep(fontMetrics().height());
    scrollBar_->setVisible(scrollBar_->maximum() > 0);
    update();
}

void TimelineView::showRange(Span range) {
    isZooming_ = false;
    state_.viewport.range = confined(range, bounds_, state_.timeline.folds());
    update();
}

void TimelineView::jumpTo(Span range) {
    if (confined(range, bounds_, state_.timeline.folds()) != state_.viewport.range) {
        emit leaving();
        showRange(range);
    }
}

void TimelineView::returnTo(const Place& place) {
    select(place.selected);
    state_.evidence = place.evidence;
    showRange(place.view);
    scrollBar_->setValue(place.scroll);
}

Span TimelineView::spanOfInterest() const {
    return state_.selected ? state_.selected->event.time() : state_.range.value_or(state_.viewport.range);
}

void TimelineView::setBookmarks(std::vector<std::pair<Span, std::string>> bookmarks) {
    state_.bookmarks = std::move(bookmarks);
    update();
}

void TimelineView::zoom(double factor) {
    const Span range = state_.viewport.zoomed(state_.pointer.value_or(state_.viewport.width / 2), factor);
    isZooming_ ? showRange(range) : jumpTo(range);
    isZooming_ = true;
}

void TimelineView::pan(double share) { showRange(state_.viewport.panned(share * state_.viewport.width)); }

void TimelineView::selectRange(std::optional<Span> range) {
    state_.range = range;
    update();
    emit rangeChanged();
}

void TimelineView::select(const std::optional<Pick>& pick) {
    state_.selected = pick;
    state_.launch = pick ? pickLaunch(state_.timeline, pick->event) : std::nullopt;
    state_.blocker = pick ? pickBlocker(state_.timeline, pick->event) : std::nullopt;
    state_.wait = pick ? waitOf(state_.timeline.analysis(), pick->event) : std::nullopt;
    if (state_.blocker && state_.stack.lineOf(state_.blocker->row) == nullptr) {
        state_.stack.reveal(state_.blocker->row);
        arrange();
    }
    state_.evidence.reset();
    update();
    emit selectionChanged();
}

void TimelineView::showEvidence(Span evidence, ProcessId process) {
    const std::optional<Pick> pick = pickEvidence(state_.timeline, process, evidence);
    emit leaving();
    select(pick);
    state_.evidence = evidence;
    // An instant needs no zoom.
    showRange(evidence.empty() ? state_.viewport.centredOn(evidence.start) : around(evidence, 0.75));

    std::optional<std::size_t> row;
    for (const RowGroup& group : state_.timeline.groups()) {
        if (state_.timeline.rows()[group.heading].process ==
            (pick ? state_.timeline.rows()[pick->row].process : process)) {
            row = pick ? pick->row : group.heading;
            state_.stack.reveal(pick || group.sections.empty() ? *row : group.sections.front().first);
        }
    }
    arrange();
    if (row) {
        scrollTo(*row);
    }
}

void TimelineView::filterRows(const std::string& text) {
    state_.stack.setFilter(text);
    arrange();
}

void TimelineView::setColouring(Colouring colouring) {
    state_.style.colouring = colouring;
    update();
}

void TimelineView::setHighlight(std::shared_ptr<const NameFilter> filter) {
    highlight_ = std::move(filter);
    state_.style.highlight = highlight_.get();
    update();
}

const RowStack::Line* TimelineView::lineAt(QPoint point) const {
    int y = point.y() - state_.rows.top();
    if (y < 0 || y >= state_.rows.height()) {
        return nullptr;
    }
    y += y < state_.stack.pinnedHeight() ? 0 : state_.scroll;
    const auto lines = state_.stack.between(y, y + 1);
    return lines.empty() ? nullptr : &lines.front();
}

std::optional<Pick> TimelineView::pickUnder(QPoint point) const {
    const RowStack::Line* line = lineAt(point);
    if (line == nullptr || line->kind == RowStack::Line::Kind::More || !state_.rows.contains(point)) {
        return std::nullopt;
    }
    return pickAt(state_.timeline, line->row, state_.viewport, point.x() - state_.rows.left());
}

QString TimelineView::tooltipAt(QPoint point) const {
    for (const auto& [place, term] : state_.legendTerms) {
        if (place.contains(point)) {
            return qt(meaningOf(term));
        }
    }
    for (const auto& [span, note] : state_.bookmarks) {
        if (state_.flagOf(span).contains(point)) {
            return qt(note);
        }
    }
    const Nanos time = state_.viewport.timeAt(point.x() - state_.rows.left());
    if (const auto fold = touching(state_.timeline.folds().set().spans(), {time, time + 1});
        !fold.empty() && state_.rows.united(state_.ruler).contains(point)) {
        return qt("Nothing was recorded for " + formatDuration(fold.front().length()) +
                  ", so that time is drawn shorter.");
    }
    if (const std::optional<Pick> pick = pickUnder(point)) {
        return qt(tooltipOf(pick->event));
    }
    const RowStack::Line* line = lineAt(point);
    if (line == nullptr || line->kind == RowStack::Line::Kind::More || point.x() >= state_.rows.left()) {
        return {};
    }
    const TimelineRow& row = state_.timeline.rows()[line->row];
    return (qt(row.label + "\n" + row.note).trimmed() + '\n' + qt(meaningOf(row.label))).trimmed();
}

bool TimelineView::event(QEvent* event) {
    if (event->type() == QEvent::Leave) {
        state_.pointer.reset();
        update();
    }
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const QString text = tooltipAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainTooltip(text), this,
                       QRect(help->pos() - QPoint(3, 3), QSize(7, 7)));
    return true;
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintTimeline(painter, palette(), state_);
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { arrange(); }

void TimelineView::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / kWheelNotch;
    const bool sideways = std::abs(notches.x()) > std::abs(notches.y());
    if (sideways || event->modifiers().testFlag(Qt::ShiftModifier)) {
        pan(-(sideways ? notches.x() : notches.y()) * kPanStep);
    } else if (event->modifiers().testFlag(Qt::ControlModifier) ||
               event->position().y() < state_.rows.top()) {
        state_.pointer =
            std::clamp(qRound(event->position().x()) - state_.rows.left(), 0, state_.viewport.width);
        zoom(std::pow(kZoomStep, notches.y()));
    } else {
        scrollBar_->setValue(state_.scroll - qRound(3 * notches.y() * scrollBar_->singleStep()));
    }
}

void TimelineView::askForMenu(QPoint point) {
    const RowStack::Line* const line = lineAt(point);
    if (const std::optional<Pick> pick = pickUnder(point); pick != state_.selected) {
        select(pick);
    }
    emit menuWanted(mapToGlobal(point),
                    line != nullptr ? state_.timeline.rows()[line->row].process : ProcessId(kNone));
}

/// A press of the right button may begin a pan, so the mouse's menu waits for the release.
void TimelineView::contextMenuEvent(QContextMenuEvent* event) {
    if (event->reason() != QContextMenuEvent::Mouse) {
        emit menuWanted(event->globalPos(),
                        state_.selected ? state_.selected->event.process() : ProcessId(kNone));
    }
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
        case Qt::Key_Left: pan(-kPanStep); break;
        case Qt::Key_Right: pan(kPanStep); break;
        case Qt::Key_Up: scrollBar_->triggerAction(QScrollBar::SliderSingleStepSub); break;
        case Qt::Key_Down: scrollBar_->triggerAction(QScrollBar::SliderSingleStepAdd); break;
        case Qt::Key_PageUp: scrollBar_->triggerAction(QScrollBar::SliderPageStepSub); break;
        case Qt::Key_PageDown: scrollBar_->triggerAction(QScrollBar::SliderPageStepAdd); break;
        default: QWidget::keyPressEvent(event);
    }
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton) {
        return event->ignore();
    }
    pressedAt_ = event->pos();
    viewportAtPress_ = state_.viewport;
    const RowStack::Line* line = lineAt(pressedAt_);
    const bool onLabel = pressedAt_.x() < state_.rows.left();
    if (event->button() != Qt::LeftButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
        drag_ = Drag::Pan;
        setCursor(Qt::ClosedHandCursor);
    } else if (state_.overview.contains(pressedAt_)) {
        drag_ = Drag::Overview;
        mouseMoveEvent(event);
    } else if (onLabel && line != nullptr && line->kind != RowStack::Line::Kind::Row) {
        state_.stack.toggle(line->row);
        arrange();
    } else if (!onLabel && pressedAt_.y() < state_.legend.top()) {
        drag_ = Drag::Click;
    }
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
    const int x = std::clamp(event->pos().x() - state_.rows.left(), 0, state_.viewport.width);
    const int moved = event->pos().x() - pressedAt_.x();
    state_.pointer = event->pos().x() < state_.rows.left() ? std::nullopt : std::optional(x);
    update();
    if (drag_ == Drag::Click && std::abs(moved) >= kLeastDrag) {
        drag_ = Drag::Range;
        select(std::nullopt);
    }
    if (drag_ == Drag::Range) {
        const Nanos anchor = viewportAtPress_.timeAt(pressedAt_.x() - state_.rows.left());
        const Nanos time = state_.viewport.timeAt(x);
        state_.range = Span{std::min(anchor, time), std::max(anchor + 1, time)};
    } else if (drag_ == Drag::Pan) {
        showRange(viewportAtPress_.panned(-moved));
    } else if (drag_ == Drag::Overview) {
        showRange(state_.viewport.centredOn(state_.overviewport.timeAt(x)));
    }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
    const Drag ended = std::exchange(drag_, Drag::None);
    unsetCursor();
    if (event->button() == Qt::RightButton && (event->pos() - pressedAt_).manhattanLength() < kLeastDrag) {
        askForMenu(event->pos());
    } else if (ended == Drag::Range) {
        selectRange(state_.range);
    } else if (ended == Drag::Click) {
        select(pickUnder(event->pos()));
        if (!state_.selected) {
            selectRange(std::nullopt);
        }
    }
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<Pick> pick = pickUnder(event->pos()); pick && event->button() == Qt::LeftButton) {
        select(pick);
        fit();
    } else if (const RowStack::Line* line = lineAt(event->pos()); line != nullptr &&
                                                                  line->kind == RowStack::Line::Kind::Row &&
                                                                  event->pos().x() < state_.rows.left()) {
        state_.stack.togglePin(line->row);
        arrange();
    } else {
        mousePressEvent(event);
    }
}

}  // namespace slicescope
