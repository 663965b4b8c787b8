#include <fmt/format.h>

#include <cmath>

#include "analysis/model/statistics.h"
#include "analysis/render/html/markup.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"

namespace slicescope::html {
namespace {

constexpr int kNamesWidth = 130;
constexpr int kFrameWidth = 900;
constexpr int kFrameRow = 19;

/// Boxes of one tone that touch become one, which bounds the size by the width.
std::string drawFrame(const FramePicture& picture, Nanos whole, int top) {
    const auto xOf = [&](Nanos time) {
        return static_cast<int>(std::lround(kFrameWidth * std::clamp(fractionOf(time, whole), 0.0, 1.0)));
    };
    const auto yOf = [&](std::size_t row) { return top + kFrameRow * static_cast<int>(row + 1); };
    std::string text = fmt::format(
        R"(<text x="{}" y="{}"><tspan class="bold">{}</tspan><tspan class="faint" dx="10">{}</tspan></text>)",
        -kNamesWidth, top + 13, escaped(picture.title, 80), picture.caption());
    for (std::size_t row = 0; row < picture.rows.size(); ++row) {
        text += fmt::format(R"(<text class="faint" x="{}" y="{}">{}</text>)", 10 - kNamesWidth, yOf(row) + 13,
                            escaped(picture.rows[row], 20));
    }
    std::map<std::pair<FramePicture::Tone, std::uint32_t>, std::vector<bool>> filled;
    std::string labels;
    for (const FramePicture::Box& box : picture.boxes) {
        const int left = std::min(xOf(box.span.start), kFrameWidth - 1);
        const int width = xOf(box.span.end) - left;
        std::vector<bool>& pixels = filled.try_emplace({box.tone, box.row}, kFrameWidth + 1).first->second;
        std::fill_n(pixels.begin() + left, width > 3 ? width - 1 : std::max(width, 1), true);
        if (width > 45) {
            labels += fmt::format(R"(<text x="{}" y="{}">{}<title>{}: {}</title></text>)", left + 3,
                                  yOf(box.row) + 13, escaped(elided(box.label, width / 7)),
                                  escaped(box.label), formatDuration(box.span.length()));
        }
    }
    for (const auto& [paint, pixels] : filled) {
        std::string path;
        for (auto start = std::find(pixels.begin(), pixels.end(), true); start != pixels.end();) {
            const auto end = std::find(start, pixels.end(), false);
            path += fmt::format("M{} {}h{}v{}h-{}z", start - pixels.begin(), yOf(paint.second), end - start,
                                kFrameRow - 2, end - start);
            start = std::find(end, pixels.end(), true);
        }
        text += fmt::format(R"(<path fill="{}" d="{}"/>)",
                            cssColour(toneRgb(paint.first, kUnchangedKernelRgb)), path);
    }
    return text + fmt::format(R"(<g class="on">{}</g><path class="evidence" d="M{} {}V{}"/>)", labels,
                              xOf(picture.next), yOf(0), yOf(picture.rows.size()));
}

}  // namespace

std::string figureOf(const FramePictures& pictures) {
    const int second = kFrameRow * static_cast<int>(pictures.before.rows.size() + 1) + 8;
    std::string items;
    for (const auto& [tone, label] : kChangeKey) {
        items += keyItem(swatch(toneRgb(tone, kUnchangedKernelRgb)), label, "");
    }
    return fmt::format(
        R"(<figure class="timeline"><figcaption><b>{0}</b>: a typical frame of each run.</figcaption><div class="scroll">)"
        R"(<svg viewBox="{1} 0 {2} {3}" role="img" aria-label="The typical frames of {0}">{4}{5}</svg></div>{6}</figure>)"
        "\n",
        escaped(pictures.title, 80), -kNamesWidth, kNamesWidth + kFrameWidth + 2,
        second + kFrameRow * (pictures.after.rows.size() + 1),
        drawFrame(pictures.before, pictures.extent(), 0),
        drawFrame(pictures.after, pictures.extent(), second), legend(items));
}

}  // namespace slicescope::html
