#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <deque>
#include <numeric>
#include <sstream>
#include <utility>

#include "analysis/io/import/importers.h"
#include "analysis/io/import/input_file.h"
#include "analysis/io/import/logs/tegrastats_clock.h"
#include "analysis/io/import/logs/tegrastats_line.h"
#include "analysis/io/import/text_lines.h"
#include "collector/base/progress.h"
#include "collector/events/event_array.h"
#include "collector/events/limits.h"

namespace slicescope {
namespace {

using enum Quantity;
constexpr const char* kSource = "tegrastats";
constexpr std::size_t kLinesBetweenReports = 4096;

/// A counter that the log names.
struct Column {
    Quantity quantity = Unknown;
    std::string name;
};

/// The columns of a line, in its order. Most lines have the same.
using Shape = std::vector<std::size_t>;

/// 0 stands for a sensor that is offline.
std::uint64_t storedFormOf(std::optional<std::int64_t> value) {
    return value ? protozero::encode_zigzag64(*value) + 1 : 0;
}

struct Entry {
    const Shape* shape = nullptr;
    /// For each column, its stored form as a varint.
    const char* values = nullptr;

    bool has(std::size_t column) const { return std::ranges::find(*shape, column) != shape->end(); }
};

/// It must take far less room than the text, since the trace is built beside it.
struct Log {
    std::vector<Column> columns;
    std::map<std::pair<Quantity, std::string>, std::size_t> columnsByName;
    std::set<Shape> shapes;
    std::deque<std::string> valueBlocks;
    EventArray<Entry> entries;
    /// One for each entry.
    EventArray<tegrastats::LineTime> times;
    bool hasEmcLoad = false;
    std::int64_t skipped = 0;
    /// Those of the skipped lines that hold a timestamp, and the last of them if no entry follows it.
    std::int64_t stampLines = 0;
    std::optional<Timestamp> lastStamp;
    bool isCut = false;
    bool lacksLastLineEnd = false;
    bool lostLastLine = false;
};

/// As `date` prints between the samples. A longer line says something else, and only mentions a time.
void noteStampLine(std::string_view text, Log& log) {
    constexpr std::size_t kLongest = 80;
    if (const auto stamp = text.size() <= kLongest ? findTimestamp(text) : std::nullopt) {
        log.lastStamp = stamp;
        ++log.stampLines;
    }
}

/// Takes out of the readings those that repeat a column.
const Shape* shapeOf(std::vector<tegrastats::Reading>& readings, const std::filesystem::path& path,
                     Log& log) {
    const auto isOf = [&](const tegrastats::Reading& reading, std::size_t column) {
        return reading.quantity == log.columns[column].quantity && reading.name == log.columns[column].name;
    };
    if (const auto entries = log.entries.view();
        !entries.empty() && std::ranges::equal(readings, *entries.back().shape, isOf)) {
        return entries.back().shape;
    }
    Shape shape;
    std::erase_if(readings, [&](const tegrastats::Reading& reading) {
        const auto [column, isNew] =
            log.columnsByName.try_emplace({reading.quantity, reading.name}, log.columns.size());
        if (isNew) {
            log.columns.push_back({reading.quantity, reading.name});
            limits::kCounters.check(log.columns.size(), path);
        } else if (std::ranges::find(shape, column->second) != shape.end()) {
            return true;
        }
        shape.push_back(column->second);
        return false;
    });
    return &*log.shapes.insert(std::move(shape)).first;
}

const char* keepValues(const std::vector<tegrastats::Reading>& readings, Log& log) {
    constexpr std::size_t kBlockBytes = 1 << 20;
    if (log.valueBlocks.empty() ||
        log.valueBlocks.back().size() + readings.size() * protozero::max_varint_length > kBlockBytes) {
        log.valueBlocks.emplace_back().reserve(kBlockBytes);
    }
    std::string& block = log.valueBlocks.back();
    const std::size_t start = block.size();
    for (const tegrastats::Reading& reading : readings) {
        protozero::add_varint_to_buffer(&block, storedFormOf(reading.value));
        log.hasEmcLoad |= reading.quantity == EmcLoad && reading.value != 0;
    }
    return block.data() + start;
}

void readLog(const std::filesystem::path& path, Log& log) {
    InputFile input(path, limits::kTegrastatsBytes);
    std::istream file(&input);
    std::string text;
    while (nextLine(file, text, limits::kLongestLine)) {
        if (text.find_first_not_of(" \t") == std::string::npos) {
            continue;
        }
        auto line = text.size() <= limits::kLongestLine ? tegrastats::parseLine(text) : std::nullopt;
        log.lacksLastLineEnd = file.eof();
        log.lostLastLine = !line;
        if (!line) {
            ++log.skipped;
            noteStampLine(text, log);
            continue;
        }
        const Shape* const shape = shapeOf(line->readings, path, log);
        log.entries.append({shape, keepValues(line->readings, log)});
        log.times.append({line->stamps, std::exchange(log.lastStamp, {})});
    }
    log.isCut = input.isBroken();
}

/// A line was cut short if it lacks the reading that ends the lines around it. Returns how many are whole,
/// which now come first.
std::size_t dropCutLines(Log& log) {
    const std::span<Entry> entries = log.entries.edit();
    std::size_t whole = 0;
    for (std::size_t line = 0; line < entries.size(); ++line) {
        const std::size_t ending = entries[whole == 0 ? line : whole - 1].shape->back();
        const bool isLast = line + 1 == entries.size();
        if (!entries[line].has(ending) && (isLast || entries[line + 1].has(ending))) {
            ++log.skipped;
            log.lostLastLine = log.lostLastLine || isLast;
        } else {
            log.times.edit()[whole] = log.times.view()[line];
            entries[whole++] = entries[line];
        }
    }
    return whole;
}

/// The entries that have one of the times now come first.
std::vector<Nanos> timeLines(Log& log, std::optional<Nanos> interval, const std::filesystem::path& path,
                             Catalog& catalog) {
    const std::size_t whole = dropCutLines(log);
    tegrastats::Timing timing =
        tegrastats::timeLines(log.times.view().first(whole), log.lastStamp, interval, path, catalog);
    log.times = {};
    if (timing.usesStampLines) {
        log.skipped -= log.stampLines;
        log.lostLastLine = log.lostLastLine && !log.lastStamp;
    }
    std::ranges::transform(timing.lines, log.entries.edit().begin(),
                           [&](std::size_t line) { return log.entries.view()[line]; });
    log.skipped += static_cast<std::int64_t>(whole - timing.lines.size());
    return std::move(timing.times);
}

/// Frees the values that come before those.
void releaseUpTo(const char* values, Log& log) {
    while (std::less()(values, log.valueBlocks.front().data()) ||
           !std::less()(values, log.valueBlocks.front().data() + log.valueBlocks.front().size())) {
        log.valueBlocks.pop_front();
    }
}

void addSamples(Log& log, const std::vector<Nanos>& times, EventSink& sink) {
    // Without root, tegrastats on JetPack 4 and 5 cannot read the EMC, and writes `EMC_FREQ 0%` regardless.
    const bool readsEmc = log.hasEmcLoad || std::ranges::count(log.columns, EmcClock, &Column::quantity) > 0;
    std::vector<std::size_t> dlas(log.columns.size());
    std::iota(dlas.begin(), dlas.end(), 0);
    std::erase_if(dlas, [&](std::size_t column) { return log.columns[column].quantity != DlaPowered; });
    std::vector<CounterId> counters(log.columns.size(), kNone);
    const auto add = [&](Nanos time, std::uint64_t stored, std::size_t column) {
        if (counters[column] == kNone) {
            counters[column] = sink.catalog().addCounter(
                {log.columns[column].quantity, log.columns[column].name, kSource, "The sensor was offline."});
        }
        if (stored != 0) {
            sink.catalog().editCounter(counters[column]).whyUnavailable.clear();
            sink.add(Sample{time, protozero::decode_zigzag64(stored - 1), counters[column]});
        }
    };
    for (std::size_t line = 0; line < times.size(); ++line) {
        if (line % kLinesBetweenReports == 0) {
            reportProgress("Reading samples", static_cast<std::int64_t>(line), std::ssize(times));
        }
        Entry entry = log.entries.view()[line];
        releaseUpTo(entry.values, log);
        for (const std::size_t column : *entry.shape) {
            const std::uint64_t stored =
                protozero::decode_varint(&entry.values, entry.values + protozero::max_varint_length);
            if (readsEmc || log.columns[column].quantity != EmcLoad) {
                add(times[line], stored, column);
            }
        }
        // JetPack 5 names a DLA only while it is powered.
        for (const std::size_t column : dlas) {
            if (!entry.has(column)) {
                add(times[line], storedFormOf(0), column);
            }
        }
    }
}

void addUnavailable(Catalog& catalog) {
    const auto has = [&](Quantity quantity) {
        return std::ranges::count(catalog.counters(), quantity, &Counter::quantity) > 0;
    };
    const auto explain = [&](Quantity quantity, const char* why) {
        if (!has(quantity)) {
            catalog.addCounter({quantity, "", kSource, why});
        }
    };
    constexpr const char* kNeedsRoot = "Not in the log. Run tegrastats as root.";
    explain(GpuLoad,
            has(GpuClock) ? "tegrastats gives none on this board. Use slicescope record." : kNeedsRoot);
    explain(GpuClock, kNeedsRoot);
    explain(EmcLoad, kNeedsRoot);
    explain(EmcClock, kNeedsRoot);
    if (has(DlaPowered)) {
        explain(DlaLoad,
                "tegrastats shows that a DLA is powered, not that it is busy. From JetPack 6 on, slicescope "
                "record gives its jobs.");
    }
    explain(DlaPowered,
            has(DlaLoad)
                ? "tegrastats gives only the load on this board."
                : "The log names no DLA: the board has none, it stayed off, or tegrastats was not root.");
    if (!has(TotalPower)) {
        explain(Power, kNeedsRoot);
    }
}

}  // namespace

bool looksLikeTegrastats(std::string_view head) {
    std::istringstream lines{std::string(head)};
    std::string text;
    while (nextLine(lines, text, limits::kLongestLine)) {
        if (const auto line = tegrastats::parseLine(text); line && line->readings.size() > 1) {
            return true;
        }
    }
    return false;
}

void importTegrastats(const std::filesystem::path& path, std::optional<Nanos> interval, EventSink& sink) {
    Log log;
    readLog(path, log);
    if (log.entries.view().empty()) {
        throw Error(path.string() + " has no line of tegrastats. Copy or record it again.");
    }
    Catalog& catalog = sink.catalog();
    const std::vector<Nanos> times = timeLines(log, interval, path, catalog);
    addSamples(log, times, sink);
    addUnavailable(catalog);
    if (log.skipped > 0) {
        catalog.addProblem(
            {"skipped_lines", log.skipped,
             "Lines of " + path.string() + " that are cut short, or not from tegrastats, were left out."});
    }
    if (log.isCut) {
        catalog.addProblem({"truncated", 1, path.string() + " is cut short, so it may lack lines."});
    }
    catalog.setFact(facts::kImportedFrom, ImportSource::Tegrastats);
    catalog.setComplete(!log.isCut && !(log.lacksLastLineEnd && log.lostLastLine));
}

}  // namespace slicescope
