#include <fmt/format.h>

#include "analysis/features/host/host_report.h"
#include "analysis/features/host/workers.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using namespace columns;
using namespace host;

constexpr const char* kNoThreads =
    "The trace has no states or samples of threads. A recording has them unless --cpu is off, and so has "
    "nsys profile "
    "with --sample and --cpuctxsw.";

template <class Value>
auto shownFacts(const Scope& scope, ProcessFact<Value> fact) {
    std::vector<Value> values;
    for (const ProcessId process : allIds<ProcessId>(scope.trace.catalog().processes().size())) {
        if (const auto value = scope.trace.catalog().fact(process, fact); value && scope.shows(process)) {
            values.push_back(*value);
        }
    }
    return values;
}

void fillThreads(const Scope& scope, Table& table) {
    table.whyEmpty = kNoThreads;
    table.summaryRows = 3;
    const Catalog& catalog = scope.trace.catalog();
    bool hasOffCpu = false;
    for (ThreadId id = 0; const ThreadHistory& history : historiesOf(scope)) {
        const ThreadId thread = id++;
        std::array<Nanos, kNames<ThreadState>.size()> times{};
        const auto stretches = touching<Stretch>(history.stretches, scope.range);
        Span longestWait;
        for (const Stretch& stretch : stretches) {
            const Span part = spanOf(stretch).clippedTo(scope.range);
            times.at(static_cast<std::size_t>(stretch.state)) += part.length();
            longestWait = stretch.state == ThreadState::Runnable && part.length() > longestWait.length()
                              ? part
                              : longestWait;
        }
        const std::int64_t samples =
            std::ranges::count(history.samplesIn(scope.range), ThreadState::Running, &StackSample::state);
        if (stretches.empty() && samples == 0) {
            continue;
        }
        const auto timeIn = [&](ThreadState state) { return times.at(static_cast<std::size_t>(state)); };
        const ProcessId process = catalog.processOf(thread);
        const bool hasStates = !scope.trace.host(process).events<ThreadSpan>().empty();
        const bool tellsWaits =
            catalog.fact(process, facts::kThreadStates).has_value() || timeIn(ThreadState::Runnable) > 0;
        const Nanos asleep = timeIn(ThreadState::Asleep) + timeIn(ThreadState::Gil);
        const std::string work = mainWorkOf(scope, {&thread, 1}, scope.range).site.label();
        hasOffCpu |= timeIn(ThreadState::OffCpu) > 0;
        Row row = scope.processRow(
            process, {catalog.threads()[thread].tid, printable(catalog.threads()[thread].name),
                      hasStates ? Cell(timeIn(ThreadState::Running)) : Cell(),
                      tellsWaits ? Cell(timeIn(ThreadState::Runnable)) : Cell(),
                      tellsWaits || asleep > 0 ? Cell(asleep) : Cell(),
                      hasStates ? Cell(timeIn(ThreadState::OffCpu)) : Cell(), samples, textOrNull(work)});
        if (const Span inside = longestWait.clippedTo(scope.trace.span()); !inside.empty()) {
            row.evidence = inside;
        }
        table.rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(table.rows, std::greater(), [&](const Row& row) {
        const auto* const running = std::get_if<Nanos>(&table.cell(row, "running_ns"));
        return std::pair(running != nullptr ? *running : 0,
                         std::get<std::int64_t>(table.cell(row, "samples")));
    });
    table.column("off_cpu_ns").shown = hasOffCpu ? Always : JsonOnly;
    if (std::ranges::count(shownFacts(scope, facts::kThreadStates), StateSource::Polling) > 0) {
        table.note = "Without perf events, these are estimated from about a hundred looks a second.";
    }
}

std::string noteOnSamples(const Scope& scope) {
    std::vector<std::string> flaws;
    const auto count = [&](ProcessFact<std::int64_t> fact, const char* one, const char* many) {
        std::int64_t sum = 0;
        for (const std::int64_t part : shownFacts(scope, fact)) {
            sum += std::clamp<std::int64_t>(part, 0, std::int64_t{1} << 40);
        }
        if (sum > 0) {
            flaws.push_back(counted(sum, one, many));
        }
    };
    count(facts::kTornStacks, "torn stack", "torn stacks");
    count(facts::kCutStacks, "stack that was cut short", "stacks that were cut short");
    count(facts::kLostSamples, "lost record", "lost records");
    count(facts::kStrippedFiles, "stripped file", "stripped files");
    count(facts::kUnreadFiles, "file that could not be read", "files that could not be read");
    std::string note = flaws.empty() ? "" : "The recording met " + listed(flaws) + ". ";
    for (const Availability& native : shownFacts(scope, facts::kNativeStacks)) {
        if (!native.whyNot.empty()) {
            return note + "Running threads have no native stacks, because " + printable(native.whyNot) + ".";
        }
    }
    return note.substr(0, note.size() - 1);
}

void addFunctionRows(const Scope& scope, ProcessId process, Table& table) {
    const Catalog& catalog = scope.trace.catalog();
    const StackTable& stacks = catalog.stacks();
    std::map<StackId, std::int64_t> counts;
    for (const StackSample& sample : scope.trace.host(process).events<StackSample>()) {
        if (sample.state == ThreadState::Running && scope.range.contains(sample.time)) {
            ++counts[sample.stack];
        }
    }
    struct Sum {
        const Location* location = nullptr;
        std::int64_t self = 0;
        std::int64_t total = 0;
        /// So that recursion counts once.
        StackId countedFor = 0;
    };
    std::map<std::pair<std::uint32_t, std::uint32_t>, Sum> sums;
    for (const auto& [stack, count] : counts) {
        for (StackId frame = stack; frame != 0; frame = stacks.callerOf(frame)) {
            const Location& at = stacks.leafOf(frame);
            if (at.kind != Location::Kind::Missing) {
                Sum& sum = sums[{at.function, at.kind == Location::Kind::Python ? at.file : at.module}];
                sum.location = &at;
                sum.self += frame == stack ? count : 0;
                sum.total += std::exchange(sum.countedFor, stack) != stack ? count : 0;
            }
        }
    }
    for (const auto& [key, sum] : sums) {
        const std::string& path = catalog.text(StringId(key.second));
        table.rows.push_back(scope.processRow(
            process, {stackIndexOf(scope).nameOf(*sum.location), printable(fileNameOf(path)), printable(path),
                      std::string(nameOf(sum.location->kind)), sum.self, sum.total}));
    }
}

void fillFunctions(const Scope& scope, Table& table) {
    table.note = noteOnSamples(scope);
    table.whyEmpty = table.note.empty() ? kNoThreads : "No running thread's stack was sampled. " + table.note;
    table.summaryRows = 3;
    for (const ProcessId process : allIds<ProcessId>(scope.trace.catalog().processes().size())) {
        addFunctionRows(scope, process, table);
    }
    std::ranges::stable_sort(table.rows, std::greater(), [](const Row& row) {
        return std::pair(std::get<std::int64_t>(row.cells[6]), std::get<std::int64_t>(row.cells[7]));
    });
}

}  // namespace

const TableSpec kThreadsTable{
    .name = "threads",
    .title = "Threads",
    .meaning =
        "How each thread of the traced processes and of their workers spent its time. With no range given, "
        "that "
        "includes the time before and after CUDA's events.",
    .columns = ofProcess(
        {{{"tid", "TID", Id}, "The thread's id, as its process knows it", NeverNull},
         {{"name", "Name"}, "Its name; empty if unknown", NeverNull},
         {{"running_ns", "Running", Duration}, "On a CPU"},
         {{"runnable_ns", "Runnable", Duration}, "Waiting for a CPU"},
         {{"asleep_ns", "Asleep", Duration}, "Blocked, also on the GIL"},
         {{"off_cpu_ns", "Off CPU", Duration}, "Runnable or asleep, where the trace does not tell which"},
         {{"samples", "Samples", Count, WhereThereIsRoom},
          "How often it was sampled while it ran",
          NeverNull},
         {{"function", "Mostly runs", Text, Always, "-"},
          "The program's own function in which it ran most"}}),
    .fill = fillThreads,
    .htmlBytes = 8'000};

const TableSpec kFunctionsTable{
    .name = "functions",
    .title = "Functions on the CPU",
    .meaning = "The samples of running threads, by function. With no range given, it covers all samples.",
    .columns = ofProcess(
        {{{"name", "Function"},
          "Without its parameters. Code with no symbol has its file's name, in brackets",
          NeverNull},
         {{"module", "Module"}, "The name of its executable, its library or its Python file", NeverNull},
         {{"path", "", Text, JsonOnly}, "The same with its folder, where that is known", NeverNull},
         {{"kind", "", Text, JsonOnly}, "What kind of code it is", NeverNull, {"native", "python", "system"}},
         {{"self_samples", "Self", Count}, "The samples in the function itself", NeverNull},
         {{"total_samples", "Total", Count}, "Those in it or in whatever it called", NeverNull}}),
    .fill = fillFunctions,
    .htmlBytes = 10'000};

}  // namespace slicescope
