#include <fmt/format.h>

#include <charconv>
#include <sstream>
#include <utility>

#include "analysis/io/import/cupti_names.h"
#include "analysis/io/import/importers.h"
#include "analysis/io/import/input_file.h"
#include "analysis/io/import/nvprof/nvprof_csv_table.h"
#include "analysis/io/import/text_lines.h"
#include "analysis/io/import/tool_warnings.h"
#include "collector/base/demangle.h"

namespace slicescope {
namespace {

using nvprof::CsvTable;
using enum nvprof::Column;
constexpr std::size_t kAbsent = std::string_view::npos;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kAbsent; }

bool dropPrefix(std::string_view& text, std::string_view prefix) {
    const bool present = text.starts_with(prefix);
    text.remove_prefix(present ? prefix.size() : 0);
    return present;
}

struct Message {
    /// 0 for `========`, which is of no process.
    std::int64_t pid = 0;
    std::string_view text;
};

/// `==123== Warning: ...`, which a spreadsheet quotes and pads with separators.
std::optional<Message> parseMessage(std::string_view line) {
    line = trimmed(trimmed(line), "\",;|\t ");
    if (dropPrefix(line, "======== ")) {
        return Message{0, line};
    }
    const std::size_t close = line.find("== ");
    const auto pid = line.starts_with("==") && close != kAbsent && close > 2
                         ? parseScaled(line.substr(2, close - 2), 0)
                         : std::nullopt;
    return pid ? std::optional(Message{*pid, line.substr(close + 3)}) : std::nullopt;
}

/// Turns the rows of one table, which is one process, into events.
class ProcessImporter {
public:
    ProcessImporter(const Process& process, Nanos origin, const std::filesystem::path& path, EventSink& sink)
        : path_(path),
          sink_(sink),
          catalog_(sink.catalog()),
          process_(catalog_.addProcess(process)),
          origin_(origin),
          end_(origin) {
        limits::kProcesses.check(catalog_.processes().size(), path_);
    }

    Nanos end() const { return end_; }

    /// False if the row is of a kind that is not read.
    bool add(const CsvTable& row) {
        const Nanos start = origin_ + row.number(Start).value_or(0);
        const Nanos end = start + row.number(Duration).value_or(0);
        // A damaged time must not move the processes that follow.
        end_ = end - end_ < limits::kLongestEvent ? std::max(end_, end) : end_;
        std::string_view name = row.text(Name);
        if (dropPrefix(name, "[Unified Memory ")) {
            return addMemoryEvent(row, name, {.start = start, .end = end});
        }
        if (dropPrefix(name, "[CUDA memcpy ")) {
            addTransfer(row, {.start = start, .end = end, .kind = directionNamed(name.substr(0, 4))});
        } else if (name.starts_with("[CUDA memset")) {
            addTransfer(row, {.start = start, .end = end, .kind = TransferKind::Memset});
        } else if (row.number(GridX)) {
            addKernel(row, {start, end});
        } else {
            return false;
        }
        return true;
    }

private:
    /// From `NVIDIA Tegra X1 (0)`.
    GpuId gpuOf(const CsvTable& row) {
        const std::string_view label = row.text(Device).substr(0, limits::kLongestLabel);
        const auto [entry, isNew] = gpus_.try_emplace(std::string(label));
        if (isNew) {
            Gpu gpu{.name = std::string(label.substr(0, label.rfind(" (")))};
            if (contains(label, "Tegra") || contains(label, "Xavier")) {
                gpu.integrated = true;
            }
            entry->second = catalog_.addGpu(gpu);
            limits::kGpus.check(catalog_.gpus().size(), path_);
        }
        return entry->second;
    }

    StreamId streamOf(const CsvTable& row) {
        const GpuId gpu = gpuOf(row);
        const ContextId context =
            catalog_.contextOf(process_, row.number(ContextNumber).value_or(-1 - std::int64_t{gpu}));
        catalog_.editContext(context).gpu = gpu;
        const StreamId stream = catalog_.streamOf(context, row.number(StreamNumber).value_or(0));
        limits::kStreams.check(catalog_.streams().size(), path_);
        return stream;
    }

    void addKernel(const CsvTable& row, Kernel kernel) {
        std::string_view name = row.text(Name);
        std::optional<std::int64_t> correlation = row.number(Correlation);
        // Before it had a column of its own, the correlation id followed the name: `add(float*) [110]`.
        if (const std::size_t open = name.rfind(" ["); open != kAbsent && name.ends_with(']')) {
            if (const auto id = parseScaled(name.substr(open + 2, name.size() - open - 3), 0)) {
                correlation = id;
                name = name.substr(0, open);
            }
        }
        const auto count = [&](nvprof::Column column) {
            return static_cast<std::int32_t>(
                std::min<std::int64_t>(row.number(column).value_or(0), INT32_MAX));
        };
        kernel.launch = catalog_.intern(Launch{.name = catalog_.intern(demangle(std::string(name))),
                                               .grid = {count(GridX), count(GridY), count(GridZ)},
                                               .block = {count(BlockX), count(BlockY), count(BlockZ)},
                                               .registersPerThread = count(Registers),
                                               .staticSharedBytes = count(StaticShared),
                                               .dynamicSharedBytes = count(DynamicShared)});
        kernel.stream = streamOf(row);
        kernel.correlation = static_cast<std::uint32_t>(correlation.value_or(0));
        sink_.add(kernel);
    }

    void addTransfer(const CsvTable& row, Transfer transfer) {
        transfer.bytes = row.number(Size).value_or(0);
        transfer.stream = streamOf(row);
        transfer.correlation = static_cast<std::uint32_t>(row.number(Correlation).value_or(0));
        // nvprof lists what a memset fills as its source.
        transfer.from = transfer.isMemset() ? MemoryKind::Unknown : memoryNamed(row.text(SourceMemory));
        transfer.to = memoryNamed(row.text(transfer.isMemset() ? SourceMemory : DestinationMemory));
        sink_.add(transfer);
    }

    bool addMemoryEvent(const CsvTable& row, std::string_view name, MemoryEvent event) {
        using Kind = MemoryEvent::Kind;
        constexpr std::array<std::pair<std::string_view, Kind>, 8> kKinds{
            {{"Memcpy HtoD", Kind::MigrationToDevice},
             {"Memcpy DtoH", Kind::MigrationToHost},
             {"Memcpy DtoD", Kind::MigrationToPeer},
             {"CPU page faults", Kind::CpuFault},
             {"GPU page faults", Kind::GpuFaultGroup},
             {"thrash", Kind::Thrashing},
             {"throttl", Kind::Throttling},
             {"emote map", Kind::RemoteMap}}};
        const auto* const known =
            std::ranges::find_if(kKinds, [&](const auto& entry) { return contains(name, entry.first); });
        if (known == kKinds.end()) {
            return false;
        }
        event.kind = known->second;
        event.process = process_;
        event.gpu = event.kind == Kind::CpuFault || row.text(Device).empty() ? kNone : gpuOf(row);
        const bool isFault = event.kind == Kind::CpuFault || event.kind == Kind::GpuFaultGroup;
        event.amount = isFault ? 1 : name.starts_with("Memcpy") ? row.number(UnifiedMemory).value_or(0) : 0;
        if (std::string_view address = row.text(Address); dropPrefix(address, "0x")) {
            std::from_chars(address.begin(), address.end(), event.address, 16);
        }
        catalog_.setFact(process_, facts::kMemoryMode, MemoryMode::Native);
        sink_.add(event);
        return true;
    }

    const std::filesystem::path& path_;
    EventSink& sink_;
    Catalog& catalog_;
    ProcessId process_;
    Nanos origin_;
    Nanos end_;
    std::map<std::string, GpuId> gpus_;
};

/// Follows nvprof's messages from one table to the next.
class Importer {
public:
    Importer(const std::filesystem::path& path, EventSink& sink)
        : path_(path), sink_(sink), warnings_("nvprof", sink.catalog()) {}

    void read() {
        InputFile input(path_);
        std::istream file(&input);
        std::string line;
        for (std::int64_t number = 1; nextLine(file, line, limits::kTextBytes.most); ++number) {
            limits::kTextBytes.check(line.size(), path_);
            const std::int64_t skippedBefore = skipped_;
            try {
                take(line);
            } catch (const nvprof::BadRow& flaw) {
                throw Error(
                    fmt::format("cannot read line {} of {}: {}", number, path_.string(), flaw.what()));
            }
            isCut_ = file.eof() && skipped_ > skippedBefore;
        }
        isCut_ = isCut_ || input.isBroken();
    }

    void describe() const {
        const std::string file = path_.string();
        if (!process_) {
            throw Error(file + (sawHeader_
                                    ? " has the header of nvprof's GPU trace, but no whole row. Copy or "
                                      "record it again."
                                    : " is " + std::string(kOtherNvprofOutput)));
        }
        Catalog& catalog = sink_.catalog();
        const auto report = [&](const char* kind, std::int64_t count, const std::string& message) {
            if (count > 0) {
                catalog.addProblem({kind, count, message});
            }
        };
        report("skipped_lines", skipped_,
               "Lines of " + file + " that are cut short, or are not GPU work, were left out.");
        report("truncated", isCut_ ? 1 : 0, file + " is cut short, so it may lack rows.");
        report("rounded_timestamps", rounded_,
               "Starts in " + file +
                   " are rounded to a few digits, so gaps and overlaps are not the program's. "
                   "Record again with nvprof --normalized-time-unit us.");
        report("not_aligned", std::ssize(catalog.processes()) - 1,
               "Each process in " + file +
                   " counts time from its own start, so they were put one after another. "
                   "To see them together, record with nvprof -o run-%p.nvvp and name all those files.");
        catalog.setFact(facts::kImportedFrom, ImportSource::Nvprof);
        catalog.setFact(facts::kClock, TraceClock::None);
        catalog.setComplete(!isCut_ && !warnings_.tellOfLoss());
    }

private:
    void take(std::string_view line) {
        if (const auto message = parseMessage(line)) {
            takeMessage(*message);
        } else if (auto table = CsvTable::withHeader(line)) {
            table_ = std::move(table);
            sawHeader_ = true;
            isNewTable_ = true;
        } else if (table_) {
            const CsvTable::Line kind = table_->take(line);
            if (kind == CsvTable::Line::Row) {
                takeRow();
            }
            skipped_ += kind == CsvTable::Line::Other ? 1 : 0;
        }
    }

    void takeMessage(Message message) {
        std::string_view text = message.text;
        if (dropPrefix(text, "Warning: ") || dropPrefix(text, "Error: ")) {
            warnings_.add(text);
        } else if (dropPrefix(text, "Profiling application: ")) {
            const std::string_view program = text.substr(0, text.find(' '));
            next_ = {message.pid, std::string(program.substr(program.rfind('/') + 1)), std::string(text)};
        } else if (text.ends_with("result:")) {
            // Summaries may follow the trace.
            table_.reset();
            next_ = message.pid == next_.pid ? next_ : Process{message.pid};
        }
    }

    void takeRow() {
        if (std::exchange(isNewTable_, false)) {
            // Times may begin at 0, which a sink takes for none.
            const Nanos origin = (process_ ? process_->end() : 0) + kSecond;
            process_.emplace(next_, std::min(origin, Nanos{1} << 61), path_, sink_);
        }
        skipped_ += process_->add(*table_) ? 0 : 1;
        rounded_ += contains(table_->text(Start), "+") && table_->text(Start).size() < 12 ? 1 : 0;
    }

    const std::filesystem::path& path_;
    EventSink& sink_;
    ToolWarnings warnings_;
    /// Whose table comes next.
    Process next_;
    std::optional<CsvTable> table_;
    std::optional<ProcessImporter> process_;
    bool sawHeader_ = false;
    bool isNewTable_ = false;
    bool isCut_ = false;
    std::int64_t skipped_ = 0;
    std::int64_t rounded_ = 0;
};

template <class Test>
bool anyLine(std::string_view head, Test test) {
    std::istringstream lines{std::string(head)};
    for (std::string line; nextLine(lines, line, limits::kLongestLine);) {
        if (test(line)) {
            return true;
        }
    }
    return false;
}

}  // namespace

bool hasNvprofCsvHeader(std::string_view head) {
    return anyLine(head, [](std::string_view line) { return CsvTable::withHeader(line).has_value(); });
}

bool hasNvprofMessage(std::string_view head) {
    return anyLine(head, [](std::string_view line) {
        const auto message = parseMessage(line);
        return message && (message->text.starts_with("NVPROF ") || message->text.starts_with("Profiling "));
    });
}

void importNvprofCsv(const std::filesystem::path& path, EventSink& sink) {
    Importer importer(path, sink);
    importer.read();
    importer.describe();
}

}  // namespace slicescope
