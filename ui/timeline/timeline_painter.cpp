#include "ui/timeline/timeline_painter.h"

#include <QPainter>

#include "analysis/model/parallel.h"
#include "analysis/table/format.h"
#include "analysis/timeline/legend.h"
#include "analysis/timeline/row_picture.h"
#include "ui/common/colours.h"
#include "ui/common/qt_text.h"

namespace slicescope {
namespace {

using Line = RowStack::Line;

constexpr int kNarrowestHatching = 5;
constexpr int kIndent = 22;

class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const QPalette& palette, const TimelineState& state)
        : painter_(painter),
          palette_(palette),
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
        const std::span<const Line> fixed = state_.stack.between(0, pinned);
        const std::span<const Line> scrolled =
            state_.stack.between(pinned + state_.scroll, state_.rows.height() + state_.scroll);
        // Zoomed out on a long trace, each column is a wait for memory, and two cores can wait at once.
        std::vector<RowPicture> pictures(fixed.size() + scrolled.size());
        forEachInParallel(pictures.size(), [&](std::size_t at) {
            if (const Line& line = at < fixed.size() ? fixed[at] : scrolled[at - fixed.size()];
                line.kind != Line::Kind::More) {
                pictures[at] = pictureOf(state_.timeline, state_.timeline.rows()[line.row], state_.viewport,
                                         state_.style);
            }
        });
        paintLines(0, pinned, fixed, pictures);
        paintLines(pinned, state_.rows.height(), scrolled, std::span(pictures).subspan(fixed.size()));
        if (state_.stack.height() == pinned) {
            write(state_.rows,
                  state_.timeline.groups().empty() ? "The trace holds no event to draw."
                                                   : "No row's name holds that text.",
                  shade(0.6F), Qt::AlignHCenter);
        }
        painter_.setClipRect(state_.ruler.united(state_.rows));
        paintEvidence();
        paintBookmarks();
        paintRange();
        paintCursor(painter_, palette_, state_);
        painter_.setClipping(false);
        painter_.fillRect(state_.rows.left() - 1, 0, 1, state_.legend.top(), shade(0.2F));
        paintLegend();
    }

private:
    QColor shade(float share) const { return blend(paper_, text_, share); }

    /// What is pale so as to recede on white would glare on black.
    QColor receded(const QColor& pale, float share) const {
        return isDarkPalette(palette_) ? blend(pale, paper_, share) : pale;
    }

    QColor fillOf(const Shape& shape) const {
        if (shape.ink == Ink::Held) {
            return blend(processColour(shape.colour), paper_, 0.84F);
        }
        const bool isSetUp =
            shape.ink == Ink::Gap && shape.colour == static_cast<std::uint32_t>(GapCause::SetUp);
        const bool isPale = isSetUp || shape.ink == Ink::Tint || shape.ink == Ink::Wait;
        return receded(rgbOf(shape), shape.ink == Ink::Faded ? 0.5F : isPale ? 0.3F : 0);
    }

    struct Tones {
        QColor fill;
        QColor backdrop;
    };

    /// Mixing them anew for each of thousands of columns would cost more than filling those.
    const Tones& tonesOf(const Shape& shape) {
        const auto [known, isNew] = tones_.try_emplace({shape.ink, shape.colour});
        if (isNew) {
            known->second = {fillOf(shape),
                             blend(fillOf(shape), paper_, shape.ink == Ink::Level ? 0.72F : 0.55F)};
        }
        return known->second;
    }

    const QColor& colourOf(const Shape& shape) { return tonesOf(shape).fill; }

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

    void hatch(const QRect& place, const Tones& tones) {
        if (place.isEmpty()) {
            return;
        }
        // In a sliver, the lines would be only noise.
        if (place.width() < kNarrowestHatching) {
            painter_.fillRect(place, tones.backdrop);
            return;
        }
        painter_.fillRect(place, receded(blend(tones.fill, Qt::white, 0.85F), 0.4F));
        painter_.fillRect(place,
                          QBrush(tones.fill.darker(isDarkPalette(palette_) ? 190 : 115), Qt::BDiagPattern));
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

    static QRect filledPartOf(const BusyColumn& column, const QRect& band) {
        const int to = std::clamp(qRound(column.to * band.height()), 1, band.height());
        const int from = std::min(qRound(column.from * band.height()), to - 1);
        return {band.left() + column.extent.left, band.bottom() + 1 - to, column.extent.width(), to - from};
    }

    /// Neighbours that look the same are filled as one, since a fill's cost hardly depends on its width.
    template <class PlaceOf, class Fill>
    static void fillRuns(std::span<const BusyColumn> columns, PlaceOf placeOf, Fill fill) {
        for (auto next = columns.begin(); next != columns.end();) {
            const BusyColumn& first = *next;
            QRect run = placeOf(first);
            for (++next; next != columns.end() && next->ink == first.ink && next->colour == first.colour;
                 ++next) {
                const QRect place = placeOf(*next);
                if (place.topLeft() != run.topRight() + QPoint(1, 0) || place.height() != run.height()) {
                    break;
                }
                run.setRight(place.right());
            }
            fill(run, first);
        }
    }

    void paintColumns(std::span<const BusyColumn> columns, const QRect& band) {
        fillRuns(
            columns, [&](const BusyColumn& column) { return filledPartOf(column, band); },
            [this](const QRect& run, const Shape& shape) {
                if (shape.ink != Ink::Level) {
                    return fillShape(run, shape);
                }
                // A line over a pale area, since solid counters would drown the work.
                painter_.fillRect(run, tonesOf(shape).backdrop);
                painter_.fillRect(run.left(), run.top(), run.width(), std::min(2, run.height()),
                                  colourOf(shape));
            });
    }

    void markPaused(const QRect& place) {
        painter_.fillRect(place, shade(0.06F));
        painter_.fillRect(place, QBrush(shade(0.3F), Qt::FDiagPattern));
    }

    void paintPicture(const RowPicture& picture, const QRect& band) {
        for (const Box& box : picture.boxes) {
            fillShape(rectOf(box.extent, band), box);
        }
        paintColumns(picture.columns, band);
        fillRuns(
            picture.switchedOut,
            [&](const BusyColumn& part) {
                return rectOf(part.extent,
                              {band.left(), band.top(), 0, qRound((part.to - part.from) * band.height())});
            },
            [this](const QRect& run, const Shape& shape) { hatch(run, tonesOf(shape)); });
        for (const Box& box : picture.boxes) {
            const QRect place = rectOf(box.extent, band);
            if (place.width() > 5 && box.ink != Ink::Held) {
                painter_.fillRect(place.left(), place.top(), 1, place.height(), colourOf(box).darker(140));
            }
            if (!box.label.empty() && band.height() >= metrics_.height()) {
                write(place.intersected(band).adjusted(4, 0, -2, 0), qt(box.label),
                      box.isMostlyEmpty ? shade(0.75F) : QColor(kTextOnColour));
            }
        }
        if (!picture.remark.empty()) {
            write(band.adjusted(4, 0, -2, 0), qt(picture.remark), shade(0.6F));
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
            if (std::ssize(state_.overviewPictures) == gpu) {
                state_.overviewPictures.push_back(
                    pictureOf(state_.timeline, state_.timeline.rows()[gpu], state_.overviewport));
            }
            paintPicture(state_.overviewPictures[gpu],
                         {strip.left(), strip.top() + 3 + gpu * height, strip.width(), height});
            for (const Extent extent : state_.overviewPictures[gpu].paused) {
                markPaused(rectOf(extent, strip));
            }
        }
        painter_.setPen(QPen(text_, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter_.drawRect(
            rectOf(extentOf(state_.viewport.range, state_.overviewport), strip).adjusted(0, 1, 0, -1));
        painter_.setClipping(false);
    }

    /// Where the ruler gives the selected range's length; empty if no range is in view.
    QRect rangeTag() const {
        const QRect& ruler = state_.ruler;
        const QRect visible = state_.range
                                  ? rectOf(extentOf(*state_.range, state_.viewport), ruler).intersected(ruler)
                                  : QRect();
        if (visible.isEmpty()) {
            return {};
        }
        const int width = metrics_.horizontalAdvance(qt(formatDuration(state_.range->length()))) + 14;
        const int left = std::min(visible.center().x() - width / 2, ruler.right() - width);
        return {std::max(ruler.left(), left), ruler.top(), width, ruler.height()};
    }

    void paintRuler() {
        const QRect& ruler = state_.ruler;
        const Span whole = state_.timeline.analysis().trace.span();
        write({8, ruler.top(), ruler.left() - 16, ruler.height()},
              qt("In view: " + formatDuration(state_.viewport.range.clippedTo(whole).length())),
              shade(0.65F));
        const int spacing =
            metrics_.horizontalAdvance(qt(timeLabel(whole.length(), 1, whole.length())) + "0");
        for (const Tick& tick : rulerTicks(state_.viewport, whole.start, spacing)) {
            const int x = ruler.left() + tick.x;
            painter_.fillRect(x, ruler.top() + 6, 1, ruler.height() - 6, shade(0.4F));
            painter_.fillRect(x, state_.rows.top(), 1, state_.rows.height(), shade(0.07F));
            const QRect place(x + 4, ruler.top(), metrics_.horizontalAdvance(qt(tick.label)) + 2,
                              ruler.height());
            if (ruler.contains(place) && !place.intersects(rangeTag())) {
                write(place, qt(tick.label), shade(0.8F));
            }
        }
        painter_.fillRect(0, ruler.bottom(), ruler.right() + 1, 1, shade(0.2F));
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
        QRect place(row.isGpu() ? 8 : kIndent, top, 0, line.height);
        place.setRight(state_.rows.left() - 8);
        if (line.kind == Line::Kind::Heading) {
            painter_.fillRect(0, top, state_.rows.right() + 1, line.height, shade(0.06F));
            painter_.fillRect(0, top, state_.rows.right() + 1, 1, shade(0.2F));
            paintArrow(QPointF(12, top + line.height / 2.0), line.open);
        }
        if (row.process != kNone) {
            painter_.fillRect(0, top, 4, line.height, processColour(state_.timeline.colourOf(row.process)));
        }
        if (line.kind == Line::Kind::More) {
            write(place, qt("Show " + line.label), palette_.link().color());
            return;
        }
        if (state_.stack.isPinned(line.row)) {
            write({8, top, kIndent - 8, line.height}, "•", text_);
        }
        const QFont usual = painter_.font();
        QFont font = usual;
        font.setBold(row.isGpu() || line.kind == Line::Kind::Heading);
        painter_.setFont(font);
        // A process's label ends in its pid, which is what tells two of one name apart.
        write(place, painter_.fontMetrics().elidedText(qt(row.label), Qt::ElideMiddle, place.width()), text_);
        place.setLeft(place.left() + painter_.fontMetrics().horizontalAdvance(qt(row.label)) + 6);
        painter_.setFont(usual);
        // Half a scale says nothing; the tool tip has it.
        if (place.width() > (row.curve ? metrics_.horizontalAdvance(qt(row.note)) : 0)) {
            write(place, metrics_.elidedText(qt(row.note), Qt::ElideMiddle, place.width()), shade(0.6F),
                  Qt::AlignRight);
        }
    }

    /// Between two heights within the rows' area.
    void paintLines(int top, int bottom, std::span<const Line> lines, std::span<const RowPicture> pictures) {
        const QRect area(0, state_.rows.top() + top, state_.rows.right() + 1, bottom - top);
        for (const Line& line : lines) {
            painter_.setClipRect(area);
            paintLabel(line);
            painter_.setClipRect(area.intersected(state_.rows));
            const RowPicture& picture = pictures[&line - lines.data()];
            paintPicture(picture, state_.bandOf(line));
            for (const Extent extent : picture.paused) {
                markPaused(rectOf(extent, {state_.rows.left(), state_.topOf(line), 0, line.height}));
            }
            legend_.add(state_.timeline.rows()[line.row], picture);
        }
        painter_.setClipRect(area.intersected(state_.rows));
        paintSelection(painter_, text_, state_);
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

    void paintBookmarks() {
        constexpr QRgb kFlagColour = 0xffe8a317;
        for (const auto& [span, note] : state_.bookmarks) {
            const QRect flag = state_.flagOf(span);
            painter_.fillRect(flag, kFlagColour);
            painter_.fillRect(flag.left(), flag.top(), 1, state_.rows.bottom() - flag.top(), kFlagColour);
        }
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
        if (const QRect tag = rangeTag(); !tag.isEmpty()) {
            painter_.fillRect(tag, accent_);
            write(tag, qt(formatDuration(state_.range->length())), Qt::white, Qt::AlignHCenter);
        }
    }

    void paintSample(const Legend::Entry& entry, const QRect& swatch) {
        using enum Legend::Mark;
        const std::array<BusyColumn, 2> columns{
            {{{{0, 7}, Ink::Solid, 0}, 0, 0.3}, {{{7, 14}, Ink::Solid, 0}, 0, 0.8}}};
        switch (entry.mark) {
            case BusyShare: return paintColumns(columns, swatch);
            case SwitchedOut: return hatch(swatch, tonesOf(entry.sample));
            case Late: return painter_.fillRect(swatch.adjusted(0, 4, 0, -3), kAlarm);
            case Paused: return markPaused(swatch);
            case Concurrent:
                markConcurrent({swatch.left(), swatch.top() - kMarkHeight, swatch.width(), kMarkHeight - 1});
                break;
            case Interleaved:
                markInterleaved({swatch.left(), swatch.bottom() + 1, swatch.width(), kMarkHeight});
                break;
            default: break;
        }
        fillShape(swatch, entry.sample);
    }

    void paintLegend() {
        const QRect& legend = state_.legend;
        painter_.fillRect(legend, paper_);
        painter_.fillRect(legend.left(), legend.top(), legend.width(), 1, shade(0.2F));
        painter_.save();
        QFont font = painter_.font();
        font.setPointSizeF(0.9 * font.pointSizeF());
        painter_.setFont(font);
        state_.legendTerms.clear();
        QRect place(8, legend.top() + 3, 0, metrics_.height() - 2);
        for (const Legend::Entry& entry : legend_.entries()) {
            place.setWidth(painter_.fontMetrics().horizontalAdvance(qt(entry.label)) + 20);
            if (place.right() > legend.right()) {
                place.moveTo(8, place.bottom() + 1);
            }
            if (place.bottom() > legend.bottom()) {
                break;
            }
            paintSample(entry, {place.left(), place.center().y() - 3, 14, 8});
            write(place.adjusted(18, 0, 0, 0), qt(entry.label), shade(0.75F));
            state_.legendTerms.emplace_back(place, entry.label);
            place.moveLeft(place.right() + 10);
        }
        painter_.restore();
    }

    QPainter& painter_;
    const QPalette& palette_;
    const TimelineState& state_;
    QFontMetrics metrics_;
    QColor paper_;
    QColor text_;
    QColor accent_;
    std::map<std::pair<Ink, std::uint32_t>, Tones> tones_;
    Legend legend_;
};

}  // namespace

void paintTimeline(QPainter& painter, const QPalette& palette, const TimelineState& state) {
    TimelinePainter(painter, palette, state).paint();
}

}  // namespace slicescope
