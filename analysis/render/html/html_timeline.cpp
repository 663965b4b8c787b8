#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/features/stalls/stall_names.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"
#include "analysis/timeline/legend.h"

namespace slicescope::html {
namespace {

constexpr int kLabelWidth = 220;
constexpr int kRulerHeight = 22;
constexpr int kNarrowestHatching = 4;
/// The reader's font is unknown, so this is generous.
constexpr double kLetterWidth = 6.4;

struct Rectangle {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    int right() const { return x + width; }
    int bottom() const { return y + height; }
};

/// From the back to the front.
enum class Layer { Backdrop, Fill, Paused, Dotted, Hatched, Veiled, Edge, Late, Concurrent, Interleaved };

struct LayerStyle {
    std::string_view name;
    /// Empty for one that needs no explaining.
    std::string_view meaning;
};

constexpr std::array<LayerStyle, 10> kLayers{{{"backdrop", "busy share"},
                                              {"fill", ""},
                                              {"paused", "paused"},
                                              {"dotted", "order unknown"},
                                              {"hatched", "switched out"},
                                              {"veiled", ""},
                                              {"edge", ""},
                                              {"late", "late"},
                                              {"concurrent", "concurrent"},
                                              {"interleaved", "interleaved"}}};

std::size_t lettersIn(int width) { return static_cast<std::size_t>(std::max(0, width) / kLetterWidth); }

class TimelineDrawing {
public:
    TimelineDrawing(const Timeline& timeline, const Excerpt& excerpt)
        : timeline_(timeline), excerpt_(excerpt) {
        for (const Excerpt::Line& line : excerpt.lines) {
            drawLabel(line);
            if (line.row != nullptr) {
                drawColumns(line);
                drawBoxes(line);
                drawMarks(line);
            }
        }
        drawRuler();
        drawSelection();
    }

    std::string svg(std::string_view description) const {
        std::string markup = fmt::format(R"(<svg viewBox="{} {} {} {}" role="img" aria-label="{}">)",
                                         -kLabelWidth, -kRulerHeight, kLabelWidth + kTimelineWidth + 2,
                                         kRulerHeight + excerpt_.height() + 3, escaped(description, 400));
        markup += behind_;
        for (const auto& [paint, rectangles] : layers_) {
            markup += fmt::format(R"(<path class="{}")", kLayers.at(static_cast<int>(paint.first)).name);
            markup += paint.first <= Layer::Fill ? " fill=\"" + cssColour(paint.second) + "\" d=\"" : " d=\"";
            for (const auto& [x, y, width, height] : rectangles) {
                markup += fmt::format("M{} {}h{}v{}h-{}z", x, y, width, height, width);
            }
            markup += "\"/>\n";
        }
        return markup + "<g class=\"on\">" + boxLabels_ + "</g>\n" + front_ + "</svg>";
    }

    std::string key() const {
        std::string items;
        for (const auto& [cause, width] : gapWidths_) {
            if (width > 2 * kColumnWidth) {
                items += keyItem(swatch(gapRgb(cause)), "Gap: " + std::string(nameOf(cause).title),
                                 nameOf(cause).meaning);
            }
        }
        for (const ThreadState state : states_) {
            items += keyItem(swatch(stateRgb(state)), wordsForState(state), meaningOf(wordsForState(state)));
        }
        const auto add = [&](std::string_view name, std::string_view meaning) {
            items += keyItem(fmt::format(R"(<i class="{}"></i>)", name), meaning, meaningOf(meaning));
        };
        for (const Layer layer : explained_) {
            const LayerStyle& style = kLayers.at(static_cast<int>(layer));
            if (!style.meaning.empty()) {
                add(style.name, style.meaning);
            }
        }
        if (excerpt_.selected && excerpt_.wait) {
            add("wait", "ready, but held");
        }
        if (excerpt_.selected && excerpt_.blocker) {
            add("blocker", "what held it");
        }
        return legend(items);
    }

private:
    static Rectangle bandOf(const Excerpt::Line& line, Extent extent) {
        const int inset = line.row->style->inset;
        const int left = std::clamp(extent.left, 0, kTimelineWidth);
        return {left, line.top + inset, std::clamp(extent.right, 0, kTimelineWidth) - left,
                line.height - 2 * inset};
    }

    /// Neighbours that look the same become one, which keeps the file small.
    void fill(Layer layer, Rectangle place, Rgb colour = 0) {
        if (place.width <= 0 || place.height <= 0) {
            return;
        }
        std::vector<Rectangle>& all = layers_[{layer, colour}];
        if (!all.empty() && all.back().y == place.y && all.back().height == place.height &&
            all.back().x <= place.x && place.x <= all.back().right()) {
            all.back().width = std::max(all.back().width, place.right() - all.back().x);
        } else {
            all.push_back(place);
        }
        if (layer != Layer::Backdrop) {
            explained_.insert(layer);
        }
    }

    void fillShape(Rectangle place, const Shape& shape) {
        if (shape.ink == Ink::Held) {
            fill(Layer::Backdrop, place, processRgb(shape.colour));
            return;
        }
        fill(Layer::Fill, place, rgbOf(shape));
        if (shape.ink == Ink::Uncertain) {
            fill(Layer::Dotted, place);
        } else if (shape.ink == Ink::Gap) {
            gapWidths_[static_cast<GapCause>(shape.colour)] += place.width;
        } else if (shape.ink == Ink::State) {
            states_.insert(static_cast<ThreadState>(shape.colour));
        }
    }

    void drawColumns(const Excerpt::Line& line) {
        for (const BusyColumn& column : line.picture.columns) {
            const Rectangle band = bandOf(line, column.extent);
            const auto pixels = [&](double share) {
                return std::min(band.height, static_cast<int>(std::lround(share * band.height)));
            };
            const int to = std::max(pixels(column.to), column.from == 0 ? 1 : 0);
            Rectangle filled{band.x, band.bottom() - to, band.width, to - pixels(column.from)};
            if (column.ink == Ink::Level) {
                // A line over a pale area, since a page of solid counters would drown the work.
                fill(Layer::Backdrop, filled, rgbOf(column));
                filled.height = 1;
            } else {
                explained_.insert(Layer::Backdrop);
            }
            fillShape(filled, column);
        }
    }

    void drawBoxes(const Excerpt::Line& line) {
        for (const Box& box : line.picture.boxes) {
            const Rectangle place = bandOf(line, box.extent);
            fillShape(place, box);
            if (place.width > 5 && !line.row->isHeading() && box.ink != Ink::Held) {
                fill(Layer::Edge, {place.x, place.y, 1, place.height});
            }
            if (const std::size_t room = lettersIn(place.width - 6); !box.label.empty() && room > 3) {
                const std::string shown = elided(box.label, room);
                boxLabels_ += fmt::format(
                    R"(<text{} x="{}" y="{}">{}{}</text>)", box.isMostlyEmpty ? R"( class="faint")" : "",
                    place.x + 4, place.y + place.height / 2 + 4, escaped(shown, 400),
                    shown == box.label ? "" : "<title>" + escaped(box.label) + "</title>");
            }
        }
        for (const BusyColumn& part : line.picture.switchedOut) {
            Rectangle place = bandOf(line, part.extent);
            place.height = static_cast<int>(std::lround((part.to - part.from) * place.height));
            fill(place.width < kNarrowestHatching ? Layer::Veiled : Layer::Hatched, place);
        }
    }

    void drawMarks(const Excerpt::Line& line) {
        for (const Extent extent : line.picture.paused) {
            const Rectangle band = bandOf(line, extent);
            fill(Layer::Paused, {band.x, line.top, band.width, line.height});
        }
        for (const Extent extent : line.picture.late) {
            const Rectangle band = bandOf(line, extent);
            fill(Layer::Late, {band.x, band.bottom() - 2, band.width, kMarkHeight});
        }
        for (const Extent extent : line.picture.concurrent) {
            const Rectangle band = bandOf(line, extent);
            fill(Layer::Concurrent, {band.x, band.y - kMarkHeight, band.width, kMarkHeight - 1});
        }
        for (const Extent extent : line.picture.interleaved) {
            const Rectangle band = bandOf(line, extent);
            fill(Layer::Interleaved, {band.x, band.bottom() + 1, band.width, kMarkHeight - 1});
        }
    }

    void write(std::string_view classes, int x, int y, const std::string& markup) {
        if (!markup.empty()) {
            front_ += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", classes, x, y, markup);
        }
    }

    void drawLabel(const Excerpt::Line& line) {
        const int baseline = line.top + line.height / 2 + 4;
        if (line.row == nullptr) {
            write("faint", 18 - kLabelWidth, baseline, escaped(line.picture.remark + " left out"));
            return;
        }
        const TimelineRow& row = *line.row;
        const bool isBold = row.isHeading() || row.isGpu();
        if (row.isHeading()) {
            behind_ += fmt::format(R"(<rect class="heading" x="{}" y="{}" width="{}" height="{}"/>)",
                                   -kLabelWidth, line.top, kLabelWidth + kTimelineWidth, line.height);
        }
        if (row.process != kNone) {
            fill(Layer::Fill, {-kLabelWidth, line.top, 4, line.height},
                 processRgb(timeline_.colourOf(row.process)));
        }
        const int indent = isBold ? 10 : 18;
        const std::size_t room = lettersIn(kLabelWidth - indent - (isBold ? 14 : 6));
        write(
            isBold ? "bold" : "label", indent - kLabelWidth, baseline,
            escaped(row.label, room) +
                (meaningOf(row.label).empty() ? "" : "<title>" + escaped(meaningOf(row.label)) + "</title>"));
        if (const std::size_t used = charactersIn(row.label) + 1; used + 4 < room) {
            write("faint end", -6, baseline, escaped(elided(row.note, room - used)));
        }
    }

    void drawRuler() {
        const Viewport& viewport = excerpt_.viewport;
        write("faint", 10 - kLabelWidth, -8, formatDuration(viewport.range.length()) + " in view");
        std::string grid = fmt::format("M{} -.5H{}", -kLabelWidth, kTimelineWidth);
        for (const Tick& tick : rulerTicks(viewport, timeline_.analysis().trace.span().start, 96)) {
            grid += fmt::format("M{}.5 -16V{}", tick.x, excerpt_.height());
            if (charactersIn(tick.label) < lettersIn(kTimelineWidth - tick.x)) {
                write("faint", tick.x + 4, -8, escaped(tick.label));
            }
        }
        behind_ += R"(<path class="grid" d=")" + grid + "\"/>";
        if (excerpt_.evidence) {
            const Extent extent = extentOf(excerpt_.evidence->clippedTo(viewport.range), viewport);
            front_ += fmt::format(R"(<path class="evidence" d="M{0} 0V{2}M{1} 0V{2}"/>)"
                                  R"(<path class="span" d="M{0} -2H{1}"/>)",
                                  extent.left, extent.right, excerpt_.height());
        }
    }

    Rectangle outline(std::string_view name, const Excerpt::Place& place) {
        const Rectangle band = bandOf(excerpt_.lines[place.line], place.extent);
        front_ += fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}"/>)", name, band.x,
                              band.y, std::max(1, band.width), band.height);
        return band;
    }

    void drawSelection() {
        if (!excerpt_.selected) {
            return;
        }
        const Rectangle work = outline("selected", *excerpt_.selected);
        if (excerpt_.wait) {
            front_ += fmt::format(R"(<path class="wait" d="M{} {}H{}"/>)", std::max(0, excerpt_.wait->left),
                                  work.bottom(), work.x);
        }
        if (excerpt_.blocker) {
            // From the blocker, up or down to the work's row, and along that to its start.
            const Rectangle blocker = outline("blocker", *excerpt_.blocker);
            const int middle = work.y + work.height / 2;
            const int x =
                std::min(std::max(blocker.x + blocker.width / 2, blocker.right() - 21), work.x - 15);
            const int y = blocker.y == work.y ? middle : blocker.y < work.y ? blocker.bottom() : blocker.y;
            front_ += fmt::format(R"(<path class="blocker" d="M{} {}H{}V{}H{}"/>)"
                                  R"(<path class="late" d="M{} {}l-8-5v10z"/>)",
                                  std::max(x, blocker.x), y, x, middle, work.x - 8, work.x - 1, middle);
        }
    }

    const Timeline& timeline_;
    const Excerpt& excerpt_;
    std::string behind_;
    std::map<std::pair<Layer, Rgb>, std::vector<Rectangle>> layers_;
    std::string boxLabels_;
    std::string front_;
    std::set<Layer> explained_;
    std::set<ThreadState> states_;
    std::map<GapCause, int> gapWidths_;
};

}  // namespace

std::string figureOf(const Timeline& timeline, const Excerpt& excerpt, std::string_view caption) {
    if (excerpt.lines.empty()) {
        return {};
    }
    const TimelineDrawing drawing(timeline, excerpt);
    std::string facts;
    for (const Details::Fact& fact : excerpt.facts) {
        facts += fmt::format(" <span><b>{}:</b> {}.</span>", escaped(fact.label), escaped(fact.value));
    }
    return fmt::format(
        "<figure class=\"timeline\"><figcaption>{}{}</figcaption>\n<div "
        "class=\"scroll\">{}</div>\n{}</figure>\n",
        escaped(caption, 400), facts, drawing.svg(caption), drawing.key());
}

}  // namespace slicescope::html
