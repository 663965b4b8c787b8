#include "ui/timeline_painter.h"

#include <QPainter>

#include "analysis/report/format.h"
#include "analysis/report/layout/row_picture.h"
#include "ui/theme.h"

namespace slicescope {
namespace {

using Line = RowStack::Line;

constexpr int kMarkHeight = 3;
constexpr int kIndent = 22;

QRect rectOf(Extent extent, const QRect& band) {
    return {band.left() + extent.left, band.top(), extent.width(), band.height()};
}

class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const QPalette& palette, const TimelineState& state)
        : painter_(painter),
          state_(state),
          metrics_(painter.fontMetrics()),
          paper_(palette.base().color()),
          text_(palette.text().color()),
          accent_(palette.highlight().color()) {}

    void paint() {
        painter_.fillRect(painter_.window(), paper_);
        paintOverview();
        paintRuler();
        const int pinned = state_.stack.pinnedHeight();
        paintLines(0, pinned, 0);
        paintLines(pinned, state_.rows.height(), state_.scroll);
        painter_.setClipRect(state_.ruler.united(state_.rows));
        paintEvidence();
        paintRange();
        painter_.setClipping(false);
        painter_.fillRect(state_.rows.left() - 1, 0, 1, state_.legend.top(), shade(0.2F));
        paintLegend();
    }

private:
    QColor shade(float share) const { return blend(paper_, text_, share); }

    static QColor colourOf(const Shape& shape) {
        switch (shape.ink) {
            case Ink::Call: return {0xa9, 0xb1, 0xbc};
            case Ink::Wait: return {0xdc, 0xdf, 0xe4};
            case Ink::Tint: return blend(processColour(shape.colour), Qt::white, 0.55F);
            case Ink::Uncertain: return blend(processColour(shape.colour), Qt::white, 0.45F);
            case Ink::Solid: break;
        }
        return processColour(shape.colour);
    }

    void write(const QRect& place, const QString& text, const QColor& colour,
               Qt::Alignment side = Qt::AlignLeft) {
        painter_.setPen(colour);
        painter_.drawText(
            place, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine,
            painter_.fontMetrics().elidedText(text.left(place.width()), Qt::ElideRight, place.width()));
    }

    void fillShape(const QRect& place, const Shape& shape) {
        painter_.fillRect(place, colourOf(shape));
        if (shape.ink == Ink::Uncertain) {
            painter_.fillRect(place, QBrush(Qt::white, Qt::Dense5Pattern));
        }
    }

    void hatch(const QRect& place, const QColor& colour) {
        if (place.isEmpty()) {
            return;
        }
        painter_.fillRect(place, blend(colour, Qt::white, 0.85F));
        painter_.fillRect(place, QBrush(colour.darker(115), Qt::BDiagPattern));
    }

    void markConcurrent(const QRect& place) { painter_.fillRect(place, shade(0.85F)); }

    void markInterleaved(const QRect& place) {
        constexpr int kPitch = 5;
        const QColor colour = shade(0.55F);
        for (int x = place.left(); x <= place.right(); x += kPitch) {
            painter_.fillRect(x, place.top() + 1, std::min(2, place.right() + 1 - x), place.height() - 1,
                              colour);
        }
    }

    void paintColumn(const BusyColumn& column, const QRect& band) {
        const int from = qRound(column.from * band.height());
        const int to = std::clamp(qRound(column.to * band.height()), from + 1, band.height() + 1);
        fillShape(QRect(band.left() + column.extent.left, band.bottom() + 1 - std::min(to, band.height()),
                        column.extent.width(), to - from),
                  column);
    }

    void paintPicture(const RowPicture& picture, const QRect& band) {
        // A pale backdrop keeps a lone short event visible, however little of its column it fills.
        for (const BusyColumn& column : picture.columns) {
            painter_.fillRect(rectOf(column.extent, band), blend(colourOf(column), paper_, 0.55F));
        }
        for (const BusyColumn& column : picture.columns) {
            paintColumn(column, band);
        }
        for (const Box& box : picture.boxes) {
            fillShape(rectOf(box.extent, band), box);
        }
        for (const BusyColumn& part : picture.switchedOut) {
            QRect place = rectOf(part.extent, band);
            place.setHeight(qRound((part.to - part.from) * band.height()));
            hatch(place, colourOf(part));
        }
        for (const Box& box : picture.boxes) {
            const QRect place = rectOf(box.extent, band);
            if (place.width() > 5) {
                painter_.fillRect(place.left(), place.top(), 1, place.height(), colourOf(box).darker(140));
            }
            if (!box.label.empty() && band.height() >= metrics_.height()) {
                write(place.intersected(band).adjusted(4, 0, -2, 0), qt(box.label), kTextOnColour);
            }
        }
        for (const Extent extent : picture.late) {
            painter_.fillRect(rectOf(extent, {band.left(), band.bottom() - 1, 0, kMarkHeight}), kAlarm);
        }
        for (const Extent extent : picture.concurrent) {
            markConcurrent(rectOf(extent, {band.left(), band.top() - kMarkHeight, 0, kMarkHeight - 1}));
        }
        for (const Extent extent : picture.interleaved) {
            markInterleaved(rectOf(extent, {band.left(), band.bottom() + 1, 0, kMarkHeight}));
        }
    }

    void paintOverview() {
        const QRect& strip = state_.overview;
        write({8, strip.top(), strip.left() - 16, strip.height()},
              qt("Whole trace: " + formatDuration(state_.timeline.analysis().trace.span().length())),
              shade(0.65F));
        painter_.setClipRect(strip);
        painter_.fillRect(strip, shade(0.05F));
        const auto gpus = static_cast<int>(std::min<std::size_t>(state_.timeline.gpuRows(), 4));
        for (int gpu = 0; gpu < gpus; ++gpu) {
            const int height = (strip.height() - 6) / gpus;
            paintPicture(pictureOf(state_.timeline, state_.timeline.rows()[gpu], state_.overviewport),
                         {strip.left(), strip.top() + 3 + gpu * height, strip.width(), height});
        }
        painter_.setPen(QPen(text_, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter_.drawRect(
            rectOf(extentOf(state_.viewport.range, state_.overviewport), strip).adjusted(0, 1, 0, -1));
        painter_.setClipping(false);
    }

    void paintRuler() {
        const QRect& ruler = state_.ruler;
        write({8, ruler.top(), ruler.left() - 16, ruler.height()},
              qt("In view: " + formatDuration(state_.viewport.range.length())), shade(0.65F));
        const int spacing = metrics_.horizontalAdvance("00.000000000 s");
        for (const Tick& tick :
             rulerTicks(state_.viewport, state_.timeline.analysis().trace.span().start, spacing)) {
            const int x = ruler.left() + tick.x;
            painter_.fillRect(x, ruler.top() + 6, 1, ruler.height() - 6, shade(0.4F));
            painter_.fillRect(x, state_.rows.top(), 1, state_.rows.height(), shade(0.07F));
            if (x + 4 + metrics_.horizontalAdvance(qt(tick.label)) <= ruler.right()) {
                write({x + 4, ruler.top(), 2 * spacing, ruler.height()}, qt(tick.label), shade(0.8F));
            }
        }
        painter_.fillRect(0, ruler.bottom(), ruler.right() + 1, 1, shade(0.2F));
    }

    QRect bandOf(const Line& line) const {
        const Content content = state_.timeline.rows()[line.row].content;
        const int inset = content == Content::Demand                                 ? 7
                          : content == Content::Kernels || content == Content::Stays ? kMarkHeight + 1
                                                                                     : 1;
        return {state_.rows.left(), state_.topOf(line) + inset, state_.rows.width(), line.height - 2 * inset};
    }

    void paintArrow(QPointF centre, bool open) {
        const QPointF along = open ? QPointF(0, 3) : QPointF(3, 0);
        const QPointF across = 1.4 * along.transposed();
        const std::array corners{centre + along, centre - along + across, centre - along - across};
        painter_.save();
        painter_.setRenderHint(QPainter::Antialiasing);
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(shade(0.7F));
        painter_.drawPolygon(corners.data(), 3);
        painter_.restore();
    }

    void paintLabel(const Line& line) {
        const TimelineRow& row = state_.timeline.rows()[line.row];
        const int top = state_.topOf(line);
        QRect place(row.content == Content::Stays ? 8 : kIndent, top, 0, line.height);
        place.setRight(state_.rows.left() - 8);
        if (line.kind == Line::Kind::More) {
            write(place, qt("Show " + line.label), accent_);
            return;
        }
        if (line.kind == Line::Kind::Heading) {
            painter_.fillRect(0, top, state_.rows.right() + 1, line.height, shade(0.06F));
            painter_.fillRect(0, top, state_.rows.right() + 1, 1, shade(0.2F));
            paintArrow(QPointF(12, top + line.height / 2.0), line.open);
        }
        if (row.process != kNone) {
            painter_.fillRect(0, top, 4, line.height, processColour(state_.timeline.colourOf(row.process)));
        }
        const QFont usual = painter_.font();
        QFont font = usual;
        font.setBold(row.content == Content::Stays || line.kind == Line::Kind::Heading);
        painter_.setFont(font);
        // A process's label ends in its pid, which is what tells two of one name apart.
        write(place, painter_.fontMetrics().elidedText(qt(row.label), Qt::ElideMiddle, place.width()), text_);
        place.setLeft(place.left() + painter_.fontMetrics().horizontalAdvance(qt(row.label)) + 6);
        painter_.setFont(usual);
        if (place.width() > 0) {
            write(place, metrics_.elidedText(qt(row.note), Qt::ElideMiddle, place.width()), shade(0.6F),
                  Qt::AlignRight);
        }
    }

    /// Between two heights within the rows' area.
    void paintLines(int top, int bottom, int scroll) {
        const QRect area(0, state_.rows.top() + top, state_.rows.right() + 1, bottom - top);
        for (const Line& line : state_.stack.between(top + scroll, bottom + scroll)) {
            painter_.setClipRect(area);
            paintLabel(line);
            painter_.setClipRect(area.intersected(state_.rows));
            if (line.kind != Line::Kind::More) {
                paintPicture(pictureOf(state_.timeline, state_.timeline.rows()[line.row], state_.viewport),
                             bandOf(line));
            }
        }
        painter_.setClipRect(area.intersected(state_.rows));
        paintSelection();
    }

    std::optional<QRect> placeOf(const std::optional<Pick>& pick) const {
        const Line* line = pick ? state_.stack.lineOf(pick->row) : nullptr;
        if (line == nullptr) {
            return std::nullopt;
        }
        return rectOf(extentOf(state_.timeline.timeOf(pick->event), state_.viewport), bandOf(*line));
    }

    void paintSelection() {
        const std::optional<QRect> selected = placeOf(state_.selected);
        if (!selected) {
            return;
        }
        painter_.setPen(QPen(text_, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter_.drawRect(*selected);
        if (const std::optional<QRect> launch = placeOf(state_.launch)) {
            painter_.setPen(text_);
            painter_.drawRect(*launch);
            const int y = selected->top() - kMarkHeight - 1;
            const std::array path{QPoint(launch->left(), launch->bottom()), QPoint(launch->left(), y),
                                  QPoint(selected->left(), y), selected->topLeft()};
            painter_.drawPolyline(path.data(), 4);
        }
    }

    void paintEvidence() {
        if (!state_.evidence) {
            return;
        }
        const QRect place = rectOf(extentOf(*state_.evidence, state_.viewport), state_.rows);
        painter_.setPen(QPen(shade(0.7F), 1, Qt::DashLine));
        painter_.drawLine(place.topLeft(), place.bottomLeft());
        painter_.drawLine(place.topRight(), place.bottomRight());
    }

    void paintRange() {
        if (!state_.range) {
            return;
        }
        const Extent extent = extentOf(*state_.range, state_.viewport);
        QColor veil = paper_;
        veil.setAlpha(150);
        for (const Extent outside : {Extent{std::min(0, extent.left), extent.left},
                                     Extent{extent.right, std::max(extent.right, state_.rows.width())}}) {
            painter_.fillRect(rectOf(outside, state_.rows), veil);
        }
        const QRect place = rectOf(extent, state_.ruler.united(state_.rows));
        painter_.fillRect(place.left(), place.top(), 1, place.height(), accent_);
        painter_.fillRect(place.right(), place.top(), 1, place.height(), accent_);
        painter_.fillRect(place.left(), state_.ruler.bottom() - 2, place.width(), 3, accent_);
        if (const QRect visible = place.intersected(state_.ruler); !visible.isEmpty()) {
            const QString length = qt(formatDuration(state_.range->length()));
            QRect tag(0, 0, metrics_.horizontalAdvance(length) + 14, visible.height());
            tag.moveCenter(visible.center());
            tag.moveLeft(
                std::max(state_.ruler.left(), std::min(tag.left(), state_.ruler.right() - tag.width())));
            painter_.fillRect(tag, accent_);
            write(tag, length, Qt::white, Qt::AlignHCenter);
        }
    }

    void paintLegend() {
        const QRect& legend = state_.legend;
        painter_.fillRect(legend, paper_);
        painter_.fillRect(legend.left(), legend.top(), legend.width(), 1, shade(0.2F));
        int x = 8;
        const auto entry = [&](const QString& name) {
            const QRect swatch(x, legend.center().y() - 4, 22, 10);
            const int width = metrics_.horizontalAdvance(name) + 2;
            write({x + 27, legend.top(), width, legend.height()}, name, shade(0.75F));
            x += 27 + width + 14;
            return swatch;
        };
        const Shape sample{{}, Ink::Solid, 0};
        fillShape(entry("on the GPU"), sample);
        hatch(entry("switched out"), colourOf(sample));
        QRect swatch = entry("concurrent");
        fillShape(swatch, sample);
        markConcurrent({swatch.left(), swatch.top() - kMarkHeight, swatch.width(), kMarkHeight - 1});
        swatch = entry("interleaved");
        fillShape(swatch, sample);
        markInterleaved({swatch.left(), swatch.bottom() + 1, swatch.width(), kMarkHeight});
        swatch = entry("busy share");
        painter_.fillRect(swatch, blend(colourOf(sample), paper_, 0.55F));
        paintColumn({{{0, 11}, Ink::Solid, 0}, 0, 0.3}, swatch);
        paintColumn({{{11, 22}, Ink::Solid, 0}, 0, 0.7}, swatch);
        fillShape(entry("order unknown"), {{}, Ink::Uncertain, 0});
        fillShape(entry("unrecorded"), {{}, Ink::Solid, kNone});
        if (state_.timeline.analysis().options.deadline) {
            painter_.fillRect(entry("late").adjusted(0, 4, 0, -3), kAlarm);
        }
    }

    QPainter& painter_;
    const TimelineState& state_;
    QFontMetrics metrics_;
    QColor paper_;
    QColor text_;
    QColor accent_;
};

}  // namespace

void TimelineState::arrange(QSize size, const QFontMetrics& metrics, int margin) {
    const int text = metrics.height();
    const int labels = 26 * metrics.horizontalAdvance('0');
    const int width = std::max(1, size.width() - labels - margin);
    overview = {labels, 2, width, text + 2};
    ruler = {labels, overview.bottom() + 1, width, text + 8};
    legend = {0, size.height() - text - 8, size.width(), text + 8};
    rows = {labels, ruler.bottom() + 1, width, legend.top() - ruler.bottom() - 1};
    viewport.width = width;
    overviewport.width = width;
}

void paintTimeline(QPainter& painter, const QPalette& palette, const TimelineState& state) {
    TimelinePainter(painter, palette, state).paint();
}

}  // namespace slicescope
