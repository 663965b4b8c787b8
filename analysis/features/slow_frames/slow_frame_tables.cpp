#include <fmt/format.h>

#include "analysis/features/frames/frame_report.h"
#include "analysis/features/sharing/sharing_report.h"
#include "analysis/features/slow_frames/slow_frame_report.h"
#include "analysis/model/parallel.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;

constexpr const char* kNoSlowFrames = "No frame missed a deadline, or took far longer than the usual one.";

SlowFrames findSlowFrames(const Scope& scope) {
    // Each costs as much as it has work, so both are limited.
    constexpr std::size_t kMostFrames = 2000;
    constexpr std::int64_t kMostKernels = 500'000;
    SlowFrames slow;
    for (const FrameSeries& series : framesOf(scope)) {
        const UsualFrame& usual = usualFrameOf(scope, series);
        const Nanos deadline = deadlinesOf(scope)[series.process].value_or(kAllTime.end);
        for (const Frame& frame : startingIn(std::span(series.frames), scope.range)) {
            const bool isLate = spanOf(frame).length() > deadline;
            if ((isLate || usual.isOutlier(frame)) && scope.shows(series.process)) {
                slow.explained.push_back({&series, &frame, isLate, {.extra = usual.extraOf(frame)}});
            }
        }
    }
    std::ranges::stable_sort(slow.explained, std::greater(),
                             [](const SlowFrame& one) { return one.why.extra; });
    std::size_t count = 0;
    for (std::int64_t kernels = 0;
         count < std::min(kMostFrames, slow.explained.size()) && kernels < kMostKernels; ++count) {
        kernels += slow.explained[count].frame->kernels;
    }
    slow.leftOut = static_cast<std::int64_t>(slow.explained.size() - count);
    slow.explained.resize(count);
    forEachInParallel(count, [&](std::size_t index) {
        SlowFrame& one = slow.explained[index];
        one.why = explain(scope, *one.series, *one.frame);
    });
    return slow;
}

std::string noteOnLeftOut(const SlowFrames& slow) {
    return slow.leftOut == 0
               ? ""
               : fmt::format(" {} more, which are less slow, are left out. --from and --to reach them.",
                             formatCount(slow.leftOut));
}

/// A terminal has no room for the words in its rows.
std::string noteOnSlowest(const Scope& scope, const SlowFrames& slow, std::size_t most) {
    std::string text;
    for (const SlowFrame& one : std::span(slow.explained).first(std::min(most, slow.explained.size()))) {
        text += " " + describeSlowFrame(scope, one);
    }
    return text;
}

ColumnSpec causeColumn(std::string_view meaning) {
    return {{"cause", "Cause", Text, Always, {}, Holds::Cause},
            meaning,
            NeverNull,
            {kNames<SlowCause>.begin(), kNames<SlowCause>.end()}};
}

std::vector<ColumnSpec> partColumns() {
    return {causeColumn("Where the time went"),
            {{"subject"}, "The rival, kernel, call or place in the code; null if unknown"},
            {{"ns", "", Duration}, "How much more than in the usual frame. It may be negative", NeverNull},
            {{"source"}, "How that is known", NeverNull, {"measured", "inferred", "estimated"}},
            {{"text"}, "The same in words", NeverNull}};
}

std::string sourceOfPart(const Scope& scope, const SlowFrame& slow, SlowCause cause) {
    using enum SlowCause;
    if (cause == Rival) {
        return nameOf(sharingOf(scope).of(slow.series->gpuProcess).sourceAt(slow.frame->start));
    }
    const bool isSampled = cause == Clock || cause == Host || cause == Input;
    return isSampled || scope.trace.hasEstimatedTimes(slow.series->process) ? "estimated" : "measured";
}

Cell partsCell(const Scope& scope, const SlowFrame& slow) {
    auto list = std::make_shared<Table>();
    list->columns = columnsOf(partColumns());
    for (const FramePart& part : slow.why.parts) {
        list->rows.push_back({{std::string(nameOf(part.cause)), textOrNull(part.subject), part.time,
                               sourceOfPart(scope, slow, part.cause), part.phrase()}});
    }
    return list;
}

void fillSlowFrames(const Scope& scope, Table& table) {
    const SlowFrames& slow = slowFramesOf(scope);
    table.whyEmpty = kNoSlowFrames;
    table.summaryRows = 0;
    table.note = "The extra time is the late start and the latency, less the usual latency." +
                 noteOnSlowest(scope, slow, 3) + noteOnLeftOut(slow);
    for (const SlowFrame& one : slow.explained) {
        const bool hasDeadline = deadlinesOf(scope)[one.series->process].has_value();
        table.rows.push_back(
            scope.processRow(one.series->process,
                             {one.series->name, one.frame - one.series->frames.data(), one.frame->start,
                              spanOf(*one.frame).length(), one.why.usual, one.why.lateStart, one.why.extra,
                              hasDeadline ? Cell(one.isLate) : Cell(), std::string(nameOf(one.why.cause)),
                              textOrNull(one.why.subject), one.why.words(), partsCell(scope, one)},
                             one.span()));
    }
}

void fillSlowCauses(const Scope& scope, Table& table) {
    struct Group {
        std::int64_t frames = 0;
        std::int64_t late = 0;
        Nanos extra = 0;
        /// The slowest, since that comes first.
        const SlowFrame* worst = nullptr;
    };
    const SlowFrames& slow = slowFramesOf(scope);
    std::map<std::tuple<const FrameSeries*, SlowCause, std::string>, Group> groups;
    for (const SlowFrame& one : slow.explained) {
        Group& group = groups[{one.series, one.why.cause, one.why.subject}];
        ++group.frames;
        group.late += one.isLate ? 1 : 0;
        group.extra += std::max<Nanos>(0, one.why.extra);
        group.worst = group.worst != nullptr ? group.worst : &one;
    }
    table.whyEmpty = kNoSlowFrames;
    table.summaryRows = 5;
    table.column("deadline_misses").shown = hasDeadlines(scope) ? Always : JsonOnly;
    table.note = "Each frame counts under the cause of most of its extra time." +
                 noteOnSlowest(scope, slow, 1) + noteOnLeftOut(slow);
    for (const auto& [key, group] : groups) {
        const auto& [series, cause, subject] = key;
        table.rows.push_back(scope.processRow(
            series->process,
            {series->name, group.frames, deadlinesOf(scope)[series->process] ? Cell(group.late) : Cell(),
             group.extra, group.worst->why.extra, std::string(nameOf(cause)), textOrNull(subject),
             group.worst->why.words()},
            group.worst->span()));
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        return std::get<std::int64_t>(table.cell(row, "extra_ns"));
    });
}

/// What a process did from its last GPU work to the trace's end, if that is long.
std::string describeStandstill(const Scope& scope, ProcessId process) {
    const Trace& trace = scope.trace;
    const std::span<const ThreadSpan> states = trace.host(process).events<ThreadSpan>();
    if (states.empty() || !trace.catalog().fact(process, facts::kRecordingSince)) {
        return "";
    }
    Span still = hullOfSorted(states).clippedTo({trace.span().start, kAllTime.end});
    for (const GpuProcess& own : trace.gpuProcesses()) {
        if (own.process() == process && !own.kernels().empty()) {
            still.start = std::max(still.start, hullOfSorted(own.kernels()).end);
        }
    }
    if (still.length() < 2 * kSecond) {
        return "";
    }
    const FrameAccount account = accountForHost(scope, process, still);
    const auto& [key, entry] =
        *std::ranges::max_element(account.entries, {}, [](const auto& one) { return one.second.time; });
    return fmt::format("{} ended no kernel in the last {}. Its thread spent {} of that {}.",
                       trace.processLabel(process), formatDuration(still.length()),
                       formatDuration(std::llround(entry.time)), FramePart{key.first, key.second}.phrase());
}

}  // namespace

const SlowFrames& slowFramesOf(const Scope& scope) { return scope.once(findSlowFrames); }

std::string describeSlowFrame(const Scope& scope, const SlowFrame& slow) {
    const FrameExplanation& why = slow.why;
    const std::string lead = fmt::format(
        "At {}, a frame of {} {}took {}", formatCell(slow.frame->start, Time, scope.trace.span().start),
        scope.trace.processLabel(slow.series->process),
        why.lateStart > 0 ? "began " + formatDuration(why.lateStart) + " late and " : "",
        formatDuration(spanOf(*slow.frame).length()));
    return why.cause == SlowCause::Usual ? lead + ", about as long as the others."
                                         : fmt::format("{}, against the usual {}. The extra time: {}.", lead,
                                                       formatDuration(why.usual), why.words());
}

std::vector<std::string> describeIncident(const Scope& scope) {
    constexpr std::size_t kMostFrames = 3;
    const std::string reason = scope.trace.catalog().fact(facts::kSavedBecause);
    if (reason.empty()) {
        return {};
    }
    std::vector<std::string> paragraphs{"This stretch was saved because " + printable(reason) + "."};
    std::vector<const SlowFrame*> frames;
    for (const SlowFrame& one : slowFramesOf(scope).explained) {
        if (one.span().length() > deadlinesOf(scope)[one.series->process].value_or(0)) {
            frames.push_back(&one);
        }
    }
    // The frame that it was saved for comes first. Earlier ones may have been saved already.
    const Nanos trigger = scope.trace.catalog().fact(facts::kSavedFor).value_or(0);
    std::ranges::sort(frames, {}, [&](const SlowFrame* one) {
        return std::pair(one->frame->end <= trigger, one->frame->start);
    });
    for (const SlowFrame* one : std::span(frames).first(std::min(kMostFrames, frames.size()))) {
        paragraphs.push_back(describeSlowFrame(scope, *one));
    }
    // Beside a slow frame, another program's idleness is no news.
    for (const ProcessId process : allIds<ProcessId>(scope.trace.catalog().processes().size())) {
        const bool isSubject = reason.starts_with(scope.trace.processLabel(process) + " ");
        if (std::string text = isSubject || frames.empty() ? describeStandstill(scope, process) : "";
            !text.empty()) {
            paragraphs.insert(isSubject ? paragraphs.begin() + 1 : paragraphs.end(), std::move(text));
        }
    }
    return paragraphs;
}

const TableSpec kSlowCausesTable{
    .name = "slow_causes",
    .title = "Slow frames, by cause",
    .meaning = "The slow frames of each series, grouped by their main cause.",
    .columns = ofProcess(
        {{{"name", "Frame", Text, WhereThereIsRoom}, "The series"},
         {{"frames", "Frames", Count}, "How many have this cause"},
         {{"deadline_misses", "Late", Count, Always, "–"}, "How many of them exceeded the deadline"},
         {{"extra_ns", "Extra", Duration}, "How much longer than usual they took together"},
         {{"max_extra_ns", "Worst", Duration}, "The same for the slowest"},
         causeColumn("Where most of each one's extra time went"),
         {{"subject", "What", Text, Always, "–"},
          "The rival, kernel, call or place in the code; null if unknown"},
         {{"explanation", "The slowest", Text, WhereThereIsRoom},
          "The largest parts of the slowest, in words"}}),
    .fill = fillSlowCauses};

const TableSpec kSlowFramesTable{
    .name = "slow_frames",
    .title = "Slow frames",
    .meaning = "Each frame that misses its deadline or takes far longer than usual, the slowest first.",
    .columns = ofProcess(
        {{{"name", "Frame", Text, WhereThereIsRoom}, "The series"},
         {{"index", "No.", Id, WhereThereIsRoom}, "Its place in its series"},
         {{"start_ns", "At", Time}, "When it began"},
         {{"latency_ns", "Latency", Duration}, "From its start to the end of its last GPU work"},
         {{"usual_ns", "Usual", Duration, WhereThereIsRoom}, "The median latency of its series"},
         {{"late_start_ns", "Late start", Duration, WhereThereIsRoom},
          "How long after it was due it began, in a regular loop"},
         {{"extra_ns", "Extra", Duration}, "The late start and the latency, less the usual latency"},
         {{"late", "Late", Text, WhereThereIsRoom, "–"},
          "Whether its latency exceeded the deadline; null with none",
          YesOrNo},
         causeColumn("Where most of the extra time went"),
         {{"subject", "What", Text, Always, "–"},
          "The rival, kernel, call or place in the code; null if unknown"},
         {{"explanation", "Why", Text, WhereThereIsRoom}, "The largest parts, in words"},
         {{"parts", "", Text, JsonOnly}, "They add up to extra_ns", List, {}, partColumns()}}),
    .fill = fillSlowFrames};

}  // namespace slicescope
