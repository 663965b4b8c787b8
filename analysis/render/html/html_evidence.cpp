#include "analysis/render/html/html_evidence.h"

#include <fmt/format.h>

#include "analysis/features/chip/chip_report.h"
#include "analysis/features/findings/findings.h"
#include "analysis/features/frames/frame_report.h"
#include "analysis/render/html/parts.h"
#include "analysis/table/format.h"
#include "analysis/table/terms.h"
#include "collector/base/progress.h"

namespace slicescope::html {
namespace {

constexpr std::size_t kMostFindings = 20;
constexpr std::size_t kMostPictures = 10;
constexpr std::size_t kCloseUpBytes = 400'000;
constexpr std::size_t kNoteBytes = 120'000;
constexpr std::size_t kOverviewBytes = 220'000;
constexpr std::string_view kTooDense = "This picture is left out for size. The window shows it.";

std::span<const Row> findingsOf(const Report& report) {
    const Table* table = report.findings();
    return table != nullptr ? std::span(table->rows) : std::span<const Row>();
}

/// The frame of median length, of the first series that the report lists.
std::optional<std::pair<ProcessId, Span>> typicalFrame(const Analysis& analysis, Span range,
                                                       const Report& report) {
    const Table* table = report.table(kFramesTable.name);
    if (table == nullptr || table->rows.empty()) {
        return std::nullopt;
    }
    for (const FrameSeries& series : framesOf(analysis)) {
        const auto frames = startingIn(std::span(series.frames), range);
        if (series.process == table->rows.front().process && !frames.empty()) {
            std::vector<Span> spans(frames.size());
            std::ranges::transform(frames, spans.begin(), spanOf<Frame>);
            std::ranges::nth_element(spans, spans.begin() + std::ssize(spans) / 2, {}, &Span::length);
            return {{series.process, spans[spans.size() / 2]}};
        }
    }
    return std::nullopt;
}

std::string figuresOf(const Table& table, const Row& row) {
    const auto figure = [&](std::string_view key) {
        return formatCell(table.cell(row, key), Unit::Duration, 0);
    };
    if (!std::holds_alternative<std::int64_t>(table.cell(row, "frame_ns"))) {
        return "";
    }
    return fmt::format("<small{}>{} {} → {}</small>", hoverOf("Now, and an estimate of it without this flaw"),
                       figure("frame_measure"), figure("frame_ns"), figure("fixed_frame_ns"));
}

std::string adviceOf(const FreshAdvice& advice) {
    return (advice.earlier ? fmt::format(R"(The advice for <a href="#finding-{0}">finding {0}</a> applies. )",
                                         *advice.earlier)
                           : "") +
           prose(advice.text);
}

}  // namespace

Evidence::Plan::Plan(const Analysis& analysis, Span range, const Report& report) {
    const Trace& trace = analysis.trace;
    // An instant at the very end belongs to the trace.
    const Span all{trace.span().start, trace.span().end + 1};
    whole = trace.span().empty() ? Span{} : range.clippedTo(all);
    const std::span<const Row> rows = findingsOf(report);
    for (std::size_t index = 0; index < std::min(rows.size(), kMostPictures); ++index) {
        if (const std::optional<Span> worst = rows[index].evidence;
            worst && *worst != Span{} && worst->end >= all.start && worst->start < all.end) {
            findings[index] = {rows[index].process, *worst, windowAround(trace, *worst)};
        }
    }
    for (const Bookmark& bookmark : report.bookmarks) {
        const Span span{all.start + bookmark.span.start, all.start + bookmark.span.end};
        if (span.end >= whole.start && span.start < whole.end) {
            bookmarks.push_back({&bookmark,
                                 {bookmark.processIn(trace), span,
                                  bookmarks.size() < kMostPictures ? windowAround(trace, span) : Span{}}});
        }
    }
    const auto typical = typicalFrame(analysis, range, report);
    if (typical && findings.empty()) {
        const Span window = confined(padded(typical->second, 0.1), all);
        frame = {typical->first, typical->second,
                 isCheapToIndex(trace, window) ? window : windowAround(trace, typical->second)};
    }
    wholeHasWork = !typical && !whole.empty() && isCheapToIndex(trace, whole);
}

SpanSet Evidence::Plan::windows() const {
    std::vector<Span> spans;
    spans.reserve(findings.size() + 2);
    for (const auto& [index, closeUp] : findings) {
        spans.push_back(closeUp.window);
    }
    for (const auto& [bookmark, closeUp] : bookmarks) {
        spans.push_back(closeUp.window);
    }
    if (frame) {
        spans.push_back(frame->window);
    }
    if (wholeHasWork) {
        spans.push_back(whole);
    }
    std::ranges::sort(spans, {}, &Span::start);
    SpanSet set;
    for (const Span& span : spans) {
        set.append(span);
    }
    return set;
}

Evidence::Evidence(const Analysis& analysis, Span range, const Report& report)
    : report_(report), plan_(analysis, range, report), timeline_(analysis, plan_.windows()) {}

std::string Evidence::pictureOf(const CloseUp& closeUp, std::string_view what) const {
    checkCancelled();
    const std::string caption = fmt::format(
        "{} lies between the dashed lines: {}, at {}.{}", what, formatDuration(closeUp.subject.length()),
        formatCell(closeUp.subject.start, Unit::Time, report_.traceSpan.start),
        closeUp.subject.end > closeUp.window.end ? " Only its start is shown." : "");
    return figureOf(timeline_,
                    closeUpOf(timeline_, {closeUp.window, kTimelineWidth, &timeline_.folds()},
                              closeUp.process, closeUp.subject),
                    caption);
}

std::string Evidence::notes() const {
    Budget texts(kNoteBytes / 3);
    Budget pictures(kNoteBytes - kNoteBytes / 3);
    std::string markup;
    for (const auto& [bookmark, closeUp] : plan_.bookmarks) {
        if (!texts.spend(fmt::format("<p><small>{}, for {}</small><br><b>{}</b></p>\n",
                                     formatCell(bookmark->span.start, Unit::Time, 0),
                                     formatDuration(bookmark->span.length()), prose(bookmark->note)),
                         markup)) {
            return markup + note("Further notes are left out for size. The window shows all.");
        }
        if (!closeUp.window.empty() && !pictures.spend(pictureOf(closeUp, "The bookmark"), markup)) {
            markup += note(kTooDense);
        }
    }
    return markup;
}

std::string Evidence::findings() const {
    const Table* table = report_.findings();
    if (table == nullptr || table->rows.empty()) {
        return table != nullptr && report_.counts.kernels > 0
                   ? "<p class=\"clear\">" + prose(table->whyEmpty) + "</p>\n"
                   : "";
    }
    const std::vector<FreshAdvice> advice = adviceOnce(*table);
    Budget pictures(kCloseUpBytes);
    std::string markup;
    const std::size_t count = std::min(table->rows.size(), kMostFindings);
    for (std::size_t index = 0; index < count; ++index) {
        const Row& row = table->rows[index];
        const auto text = [&](std::string_view key) { return std::get<std::string>(table->cell(row, key)); };
        const Rgb colour = processRgb(timeline_.colourOf(row.process));
        const Cause& cause = causeOf(text("id"));
        markup += fmt::format(
            "<details class=\"finding\" id=\"finding-{0}\" style=\"--c:{1}\">\n<summary><span "
            "class=\"rank\">{0}</span><b{2}>{3}</b>{4}</summary>\n"
            "<p>{5}</p>\n<p class=\"advice\"><b>What to do</b> {6}</p>\n",
            index + 1, cssColour(colour), hoverOf(cause.meaning), escaped(text("headline")),
            figuresOf(*table, row), prose(text("message")), adviceOf(advice[index]));
        if (const auto closeUp = plan_.findings.find(index);
            closeUp != plan_.findings.end() &&
            !pictures.spend(pictureOf(closeUp->second, "The worst instance"), markup)) {
            markup += note(kTooDense);
        }
        markup += "</details>\n";
    }
    if (table->rows.size() > kMostPictures) {
        markup += note(fmt::format("Only the {} costliest findings have pictures.", kMostPictures));
    }
    if (count < table->rows.size()) {
        markup += note(fmt::format("This page holds the {} costliest of {}. --table findings lists all.",
                                   count, counted(std::ssize(table->rows), "finding")));
    }
    return markup;
}

std::string Evidence::overview() const {
    if (plan_.whole.empty()) {
        return {};
    }
    const Viewport viewport{plan_.whole, kTimelineWidth, &timeline_.folds()};
    const auto whole = [&](bool withWork) {
        return figureOf(timeline_, overviewOf(timeline_, viewport, withWork),
                        plan_.whole.length() > report_.traceSpan.length() ? "The whole trace."
                                                                          : "The range of this report.");
    };
    std::string markup;
    Budget budget(kOverviewBytes + (plan_.findings.empty() && !plan_.frame ? kCloseUpBytes : 0));
    if (!(plan_.wholeHasWork && budget.spend(whole(true), markup)) && !budget.spend(whole(false), markup)) {
        markup += note(kTooDense);
    }
    // It comes only where no finding has a picture, and so takes their room.
    if (plan_.frame && !Budget(kCloseUpBytes).spend(pictureOf(*plan_.frame, "A typical frame"), markup)) {
        markup += note(kTooDense);
    }
    return markup;
}

}  // namespace slicescope::html
