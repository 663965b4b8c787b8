#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/features/compare/comparison_report.h"
#include "analysis/features/registry.h"
#include "analysis/model/names.h"
#include "analysis/render/html/html_report.h"
#include "analysis/render/html/markup.h"
#include "analysis/table/chart.h"
#include "analysis/timeline/excerpt.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/simulator.h"
#include "tests/support/stream_program.h"

namespace slicescope {
namespace {
namespace THIS_FILE {

using test::kMs;
using test::kUs;
using test::shellWord;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::size_t kMostBytes = 2'000'000;
const std::string kAwkward = "</script><marquee a='b'>\"C:\\x\" & {{body}} {} \xff\x01";
const std::string kAwkwardAsText =
    "&lt;/script&gt;&lt;marquee a=&#39;b&#39;&gt;&#34;C:\\x&#34; &amp; {{body}} {} \uFFFD\uFFFD";

std::string between(const std::string& text, const std::string& from, const std::string& to) {
    const std::size_t start = text.find(from);
    return start == std::string::npos
               ? ""
               : text.substr(start + from.size(), text.find(to, start + from.size()) - start - from.size());
}

std::vector<std::string> allBetween(const std::string& text, const std::string& from, const std::string& to) {
    std::vector<std::string> found;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
        at += from.size();
        found.push_back(text.substr(at, text.find(to, at) - at));
    }
    return found;
}

/// Small, valid UTF-8, of our own elements only, each of them closed, and with no figure that is not one.
void expectSound(const std::string& page) {
    EXPECT_LT(page.size(), kMostBytes);
    std::string body = between(page, "<main>", "</main>");
    std::erase(body, '\n');
    EXPECT_TRUE(printable(body) == body);
    for (const char* const stray : {" nan", "-nan", ":nan", "Mnan", " inf ", "Minf"}) {
        EXPECT_EQ(body.find(stray), std::string::npos) << stray;
    }
    const std::set<std::string> known{
        "a",      "em",   "b",       "dd",    "details", "div",     "dl",  "dt",    "figcaption",
        "figure", "g",    "h1",      "h2",    "h3",      "header",  "i",   "li",    "p",
        "path",   "rect", "section", "small", "span",    "summary", "svg", "table", "tbody",
        "td",     "text", "th",      "thead", "title",   "tspan",   "tr",  "ul"};
    std::vector<std::string> open;
    for (const std::string& tag : allBetween(body, "<", ">")) {
        const std::string name = tag.substr(0, tag.find(' '));
        if (tag.starts_with('/')) {
            ASSERT_TRUE(!open.empty() && "/" + open.back() == tag) << tag;
            open.pop_back();
            continue;
        }
        ASSERT_TRUE(known.contains(name) && std::ranges::count(tag, '"') % 2 == 0) << tag;
        if (!tag.ends_with('/')) {
            open.push_back(name);
        }
    }
    EXPECT_TRUE(open.empty());
}

std::string pageOf(const Analysis& analysis, Span range = kAllTime, const std::string& name = "run") {
    std::string page = htmlOf(analysis, range, buildReport(analysis, range), name);
    expectSound(page);
    return page;
}

std::vector<std::string> sectionsOf(const std::string& page) {
    return allBetween(page, "<section id=\"", "\"");
}

Analysis takingTurns(int processes, Nanos kernel = 700 * kUs, const std::string& name = "app") {
    test::Scene scene;
    const test::Program program{.kernels = {kernel}, .burst = 8, .switchRecords = true, .nvtx = true};
    simulate({.duration = 200 * kMs, .programs = std::vector(processes, program)}, 1, scene);
    scene.sink().catalog().editProcess(scene.process(1)).name = name;
    scene.sink().catalog().setComplete(true);
    return analyse(scene.finish());
}

TEST(Html, FindingsComeFirstEachWithItsPicture) {
    const std::string page = pageOf(takingTurns(3));
    EXPECT_THAT(sectionsOf(page),
                ElementsAre("findings", "timeline", "words", "slices", "waits", "gaps", "path", "streams",
                            "kernels", "ranges", "calls", "frames", "trace"));
    const std::vector<std::string> cards = allBetween(page, "<details class=\"finding\"", "</details>");
    ASSERT_EQ(cards.size(), 3);
    for (const std::string& card : cards) {
        EXPECT_THAT(card, testing::AllOf(HasSubstr("Time slicing"), HasSubstr("GPU 0: who ran"),
                                         HasSubstr("<path class=\"hatched\""), HasSubstr("switched out")));
    }
    EXPECT_THAT(page, HasSubstr("slice 2.00 ms (measured)"));
    EXPECT_THAT(page, HasSubstr("data-name=\"wait_matrix\""));
    EXPECT_THAT(between(page, "Not in this report", "</dl>"), HasSubstr("Unified memory"));
}

TEST(Html, APictureShowsWhatHeldTheWork) {
    test::Scene scene;
    test::StreamProgram program(scene, {.hasOneQueue = true, .recordsChannels = true});
    for (int frame = 0; frame < 12; ++frame) {
        const Nanos start = program.now();
        for (int stream = 1; stream <= 4; ++stream) {
            program.copy(stream, TransferKind::HostToDevice, 400 * kUs);
            program.launch(stream, stream == 1 ? 4 * kMs : 500 * kUs);
            program.copy(stream, TransferKind::DeviceToHost, 400 * kUs);
        }
        program.synchronize();
        program.nameSince(start, "frame");
    }
    EXPECT_THAT(between(pageOf(analyse(scene.finish())), "<details class=\"finding\"", "</details>"),
                testing::AllOf(HasSubstr("Shared queue cost"), HasSubstr("<b>Held by:</b> Shared queue"),
                               HasSubstr("<rect class=\"selected\""), HasSubstr("<rect class=\"blocker\""),
                               HasSubstr("Gap: Copy")));
}

TEST(Html, ARangeIsNamedAndEmptyTracesStillGiveAPage) {
    const Analysis analysis = takingTurns(2);
    const Nanos start = analysis.trace.span().start;
    EXPECT_THAT(pageOf(analysis, {start + 50 * kMs, start + 90 * kMs}),
                HasSubstr("Only from 50.0 ms to 90.0 ms"));
    EXPECT_THAT(sectionsOf(pageOf(analyse(test::Scene().finish()))), ElementsAre("trace"));
    EXPECT_THAT(pageOf(analyse(test::Scene().kernel(1, 5, 5).finish())), HasSubstr("id=\"kernels\""));
}

TEST(Html, ChartsFollowAReportThatWasNarrowedToOneProcess) {
    const Analysis analysis = takingTurns(2);
    const std::string page =
        htmlOf(analysis, kAllTime,
               buildReport(analysis, kAllTime, usualTableNames(), std::array{ProcessId{1}}), "run");
    EXPECT_THAT(allBetween(between(page, "id=\"frames\"", "</section>"), "<figcaption>", ":"),
                ElementsAre(analysis.trace.processLabel(1)));
}

TEST(Html, NamesStayText) {
    test::Scene scene;
    for (Nanos at = kMs; at < 100 * kMs; at += 5 * kMs) {
        scene.range(1, at, at + 4 * kMs, kAwkward)
            .kernel(1, at + kMs, at + 3 * kMs, {kAwkward, 7, 0, at + 9});
    }
    scene.kernel(1, 200 * kMs, 201 * kMs, {""}).kernel(1, 202 * kMs, 203 * kMs, {"_Zbroken"});
    Catalog& catalog = scene.sink().catalog();
    catalog.editProcess(scene.process(1)) = {1, kAwkward, kAwkward};
    catalog.setFactText(kNone, "host", kAwkward);
    catalog.setFactText(scene.process(1), kAwkward, "yes");
    catalog.addProblem({kAwkward, 1, kAwkward});
    catalog.addLayer({scene.process(1), kAwkward, 1, kMs});
    const CounterId counter = catalog.addCounter({Quantity::Power, kAwkward, kAwkward});
    scene.sink().add(Sample{kMs, 5, counter});
    scene.sink().add(Sample{90 * kMs, 7, counter});
    const Analysis analysis = analyse(scene.finish());
    const std::string page = pageOf(analysis, kAllTime, kAwkward);
    EXPECT_EQ(between(page, "<h1>", "</h1>"), kAwkwardAsText);
    EXPECT_THAT(between(page, "data-name=\"kernels\"", "</table>"),
                testing::AllOf(HasSubstr(kAwkwardAsText), HasSubstr("_Zbroken")));
    EXPECT_THAT(page, Not(HasSubstr("<marquee")));
    for (const Table& table : buildReport(analysis, kAllTime, allTableNames()).tables) {
        expectSound(htmlOf(analysis, kAllTime, Report(), table, kAwkward));
    }
}

TEST(Html, LongTextLosesItsMiddleAndNoHalfOfACharacter) {
    std::mt19937 random(1);
    const std::array pieces{"a", "\"", "é", "€", "𝄞", "<"};
    for (std::size_t most = 20; most < 200; ++most) {
        std::string text = "[";
        while (text.size() < 300) {
            text += pieces.at(random() % pieces.size());
        }
        const std::string markup = html::escaped(text + "]", most);
        EXPECT_TRUE(markup.size() <= most && markup.size() + 10 >= most) << markup;
        EXPECT_TRUE(markup.starts_with('[') && markup.ends_with(']') && printable(markup) == markup)
            << markup;
        EXPECT_EQ(std::ranges::count(markup, '&'), std::ranges::count(markup, ';'));
    }
    EXPECT_EQ(html::prose("It took 2.1 ms, in 3 turns."), "It took 2.1\u00a0ms, in 3 turns.");
}

TEST(Html, ThePolicyAllowsItsOneScriptAndNothingFromElsewhere) {
    const std::string page = pageOf(takingTurns(2));
    const test::TempDir folder;
    test::writeFile(folder / "script", between(page, "<script>", "</script>"));
    const std::string hash = test::runShell("sha256sum " + shellWord(folder / "script")).out.substr(0, 64);
    const std::string allowed = between(page, "script-src 'sha256-", "'");
    EXPECT_EQ(test::runShell("echo " + allowed + " | base64 -d | od -An -tx1 | tr -d ' \\n'").out, hash);
    EXPECT_THAT(page, HasSubstr("content=\"default-src 'none';"));
    EXPECT_THAT(page,
                testing::AllOf(Not(HasSubstr("://")), Not(HasSubstr("src=")), Not(HasSubstr("@import"))));
    EXPECT_THAT(allBetween(page, "href=\"", "\""), testing::Each(testing::StartsWith("#")));
}

/// 64 processes in 2,048 streams, with names of 20 KB, and no two kernels alike.
Analysis crowd() {
    const std::string longName(20'000, '"');
    test::Scene scene;
    Nanos at = kMs;
    for (int turn = 0; turn < 128; ++turn) {
        const int pid = turn % 64 + 1;
        scene.stay(pid, at, at + 2 * kMs);
        for (int stream = 0; stream < 32; ++stream) {
            const std::string name =
                fmt::format("k{}_{}{}", turn, stream, turn + stream == 0 ? longName : "");
            scene.kernel(pid, at + stream * 60 * kUs, at + (stream + 1) * 60 * kUs,
                         {name, stream + 7, 0, kMs / 2});
        }
        scene.sink().catalog().setFactText(scene.process(pid), fmt::format("fact_{}", turn),
                                           std::string(300, '&'));
        at += 2100 * kUs;
    }
    scene.sink().catalog().editProcess(scene.process(1)).name = longName;
    return analyse(scene.finish());
}

TEST(Html, ACrowdedTraceStaysUnderTwoMegabytesAndSaysWhatIsLeftOut) {
    const Analysis analysis = crowd();
    // Blame has a row for every waiter and kernel, which takes long to work out. Its stand-in is filled
    // below.
    std::vector<std::string> names = usualTableNames();
    std::erase(names, "blame");
    Report report = buildReport(analysis, kAllTime, names);
    report.tables.push_back({"blame", "Blame", {{"short_name", "Running"}}});
    // Every table and list overflows, also those that this trace leaves empty.
    const std::string text(300, '"');
    for (Table& table : report.tables) {
        Row row;
        for (const Column& column : table.columns) {
            row.cells.push_back(column.unit == Unit::Text ? Cell(text) : Cell(std::int64_t{1} << 50));
        }
        if (table.name == "summary") {
            table.rows.resize(200, table.rows.front());
        } else if (table.name != "findings" && table.name != "waits" && table.name != "gaps") {
            table.rows.insert(table.rows.end(), 200, row);
        }
    }
    report.summary.resize(100, text);
    report.problems.resize(100, {text, 1, text});
    const std::string page = htmlOf(analysis, kAllTime, report, text);
    expectSound(page);
    RecordProperty("bytes", static_cast<int>(page.size()));
    for (const char* const remark :
         {"the 20 costliest of 64 findings", "of 4,296 rows", "more processes left out",
          "more stream rows left out", "76 more paragraphs", "97 more problems"}) {
        EXPECT_NE(page.find(remark), std::string::npos) << remark;
    }

    Table many{"layers", "Layers", {{"name", "Layer"}}};
    many.rows.resize(100'000, {{std::string(100, '<')}});
    const std::string alone = htmlOf(analysis, kAllTime, Report(), many, "run");
    EXPECT_NE(alone.find("This trace is incomplete"), std::string::npos);
    EXPECT_LT(alone.size(), kMostBytes);
    EXPECT_NE(alone.find("of 100,000 rows"), std::string::npos);
}

TEST(Html, AComparisonLeadsWithItsGateAndItsChanges) {
    const std::vector base{compare::summarise("before", takingTurns(1, 500 * kUs, kAwkward))};
    const std::vector other{compare::summarise(kAwkward, takingTurns(1, 750 * kUs, kAwkward))};
    const std::string page = htmlOfComparison(buildComparison(base, other, std::nullopt, 0.05).report);
    expectSound(page);
    EXPECT_THAT(page, HasSubstr("class=\"gate\" data-is=\"regressed\""));
    EXPECT_THAT(between(page, "<figure class=\"change\"", "</figure>"),
                testing::AllOf(HasSubstr("worse"), HasSubstr("+50%")));
    EXPECT_THAT(sectionsOf(page), ElementsAre("frames", "kernels", "ranges", "runs", "problems"));
}

/// What is drawn of every row, leaving out those that show nothing.
std::vector<std::string> shapesOf(const Timeline& timeline, const Viewport& viewport) {
    std::vector<std::string> shapes;
    for (const TimelineRow& row : timeline.rows()) {
        const RowPicture picture =
            row.style->roomCloseUp > 0 ? pictureOf(timeline, row, viewport) : RowPicture{};
        for (const Box& box : picture.boxes) {
            shapes.push_back(fmt::format("{} {} {} {} {}", row.label, box.extent.left, box.extent.right,
                                         rgbOf(box), box.label));
        }
        for (const BusyColumn& column : picture.columns) {
            shapes.push_back(fmt::format("{} {} {}", row.label, column.extent.left, column.to));
        }
    }
    return shapes;
}

TEST(Excerpt, ATimelineOfWindowsDrawsThemAsTheWholeDoesWithFewerEvents) {
    const Analysis analysis = takingTurns(2, 90 * kUs);
    const Timeline whole(analysis);
    std::mt19937 random(2);
    std::vector<Span> views;
    SpanSet windows;
    for (Nanos at = 5 * kMs; at < 180 * kMs; at += 30 * kMs) {
        const Nanos start = analysis.trace.span().start + at + static_cast<Nanos>(random() % (10 * kMs));
        views.push_back({start, start + kMs + static_cast<Nanos>(random() % (4 * kMs))});
        windows.append(padded(views.back(), 0.1));
    }
    const Timeline part(analysis, windows);
    for (const Span view : views) {
        EXPECT_THAT(shapesOf(whole, {view, 200}), Not(testing::IsEmpty()));
        EXPECT_EQ(shapesOf(part, {view, 200}), shapesOf(whole, {view, 200}));
    }
    const auto kernelsIn = [](const Timeline& timeline) {
        const auto row = std::ranges::find(timeline.rows(), "stream row",
                                           [](const TimelineRow& each) { return each.style->noun; });
        return row == timeline.rows().end() ? 0 : row->strips.front().index.lane().size();
    };
    EXPECT_GT(kernelsIn(part), 0);
    EXPECT_LT(3 * kernelsIn(part), kernelsIn(whole));
}

TEST(ChartAxes, HoldStackedBarsAndHaveRoundTicks) {
    const ChartSeries bars{"", 0, ChartSeries::Style::Bars, {{2.05, 40}}};
    const ChartAxes axes = axesOf({.barWidth = 0.1, .series = {bars, bars}});
    EXPECT_DOUBLE_EQ(axes.y.high, 100);
    EXPECT_THAT(ticksOf(axes.x, 5),
                ElementsAre(testing::Field(&AxisTick::label, "0.0"), testing::Field(&AxisTick::label, "0.5"),
                            testing::Field(&AxisTick::label, "1.0"), testing::Field(&AxisTick::label, "1.5"),
                            testing::Field(&AxisTick::label, "2.0")));
    const ChartAxes lone = axesOf({.series = {{"", 0, ChartSeries::Style::Line, {{3, 0}}}}});
    EXPECT_DOUBLE_EQ(lone.x.shareOf(3), 0.5);
    EXPECT_DOUBLE_EQ(lone.y.shareOf(0), 0);
}

TEST(HtmlCommand, WritesReportsTablesAndComparisons) {
    const std::string file = shellWord(test::sourcePath("tests/data/format-2.sscope"));
    const auto run = [&](const std::string& command) {
        const test::Outcome outcome =
            test::runShell(shellWord(test::buildPath("bin/slicescope")) + " " + command + " --format html");
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        expectSound(outcome.out);
        return outcome.out;
    };
    EXPECT_EQ(between(run("report " + file), "<h1>", "</h1>"), "format-2.sscope");
    EXPECT_THAT(sectionsOf(run("report --table kernels " + file)), ElementsAre("table"));
    EXPECT_THAT(run("compare " + file + " " + file), HasSubstr("Compared with format-2.sscope"));
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope
