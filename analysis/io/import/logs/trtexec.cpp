#include <algorithm>
#include <span>

#include "analysis/io/import/importers.h"
#include "analysis/io/import/logs/trtexec_records.h"
#include "collector/events/limits.h"

namespace slicescope {
namespace {

using trtexec::Record;

std::optional<Nanos> timeOf(const Record& record, const std::string& key) {
    constexpr Nanos kYear = kSecond * 3600 * 24 * 365;
    const std::optional<Nanos> time = record.number(key + "Ms", 6);
    return time && *time > -kSecond && *time < kYear ? time : std::nullopt;
}

/// `span` is the middle of the keys of its start and end; `duration` is the key of its length, if any.
std::optional<Job> partOf(const Record& record, Job::Kind kind, const std::string& span,
                          const std::string& duration) {
    const auto start = timeOf(record, "start" + span);
    const auto end = timeOf(record, "end" + span);
    if (!start || !end) {
        return std::nullopt;
    }
    // All numbers have six digits, so a duration is far more exact than an end.
    const Nanos length = timeOf(record, duration).value_or(*end - *start);
    return Job{.start = *start, .end = *start + std::max<Nanos>(length, 0), .kind = kind};
}

/// TensorRT 7.1 writes the upload's times under the enqueue's keys, and the reverse. `inMs` gives it away.
bool swapsEnqueueAndUpload(std::span<const Record> run) {
    int votes = 0;
    for (const Record& record : run) {
        const auto length = timeOf(record, "in");
        const auto enqueue = partOf(record, Job::Kind::Enqueue, "Enq", "");
        const auto upload = partOf(record, Job::Kind::Upload, "In", "");
        if (length && enqueue && upload) {
            const auto misfit = [&](const Job& job) { return std::abs(job.end - job.start - *length); };
            votes += misfit(*enqueue) < misfit(*upload) ? 1 : -1;
        }
    }
    return votes > 0;
}

bool isSubgraph(std::string_view name) { return name.starts_with('{') && name.ends_with('}'); }

/// TensorRT puts into braces whatever it hands to another compiler: the DLA's, or Myelin, for the GPU. Only
/// the layers that pass a DLA its tensors, and wait for it, tell the two apart.
std::optional<bool> runsOnDla(std::span<const Layer> layers, std::size_t index) {
    if (!isSubgraph(layers[index].name)) {
        return false;
    }
    if (index > 0 && layers[index - 1].name.ends_with(" to nvm")) {
        return true;
    }
    for (const Layer& later : layers.subspan(index + 1)) {
        if (isSubgraph(later.name)) {
            break;
        }
        if (later.name.ends_with(" from nvm") || later.name.ends_with(" finish")) {
            return true;
        }
    }
    return std::nullopt;
}

class Importer {
public:
    explicit Importer(EventSink& sink) : sink_(sink) {}

    void addRun(std::span<const Record> run, ProcessId process) {
        const bool swapped = swapsEnqueueAndUpload(run);
        const Nanos origin = latest_ + kSecond;
        std::vector<Layer> layers;
        std::int64_t count = 0;
        for (const Record& record : run) {
            const auto name = record.fields.find("name");
            const auto total = timeOf(record, "time");
            if (name != record.fields.end() && total) {
                layers.push_back({process, name->second, count, *total, timeOf(record, "median")});
            } else if (const auto runs = record.number("count", 0)) {
                count = *runs;
            } else if (!addInference(record, swapped, origin, process, &record - run.data())) {
                ++unusable_;
            }
        }
        for (std::size_t index = 0; index < layers.size(); ++index) {
            layers[index].onDla = runsOnDla(layers, index);
            sink_.catalog().addLayer(layers[index]);
        }
    }

    bool hasInferences() const { return latest_ > 0; }
    std::int64_t days() const { return latest_ / (kSecond * 3600 * 24); }
    std::int64_t unusable() const { return unusable_; }

private:
    bool addInference(const Record& record, bool swapped, Nanos origin, ProcessId process,
                      std::int64_t sequence) {
        using enum Job::Kind;
        const std::optional<Job> compute = partOf(record, Compute, "Compute", "compute");
        if (!compute) {
            return false;
        }
        for (std::optional<Job> job :
             {partOf(record, Enqueue, swapped ? "In" : "Enq", ""), partOf(record, Upload, "H2d", "h2d"),
              partOf(record, Upload, swapped ? "Enq" : "In", "in"), compute,
              partOf(record, Download, "D2h", "d2h"), partOf(record, Download, "Out", "out")}) {
            if (job) {
                sink_.add(Job{origin + job->start, origin + job->end, 0, sequence, process, 0, job->kind});
                latest_ = std::max(latest_, origin + job->end);
            }
        }
        return true;
    }

    EventSink& sink_;
    Nanos latest_ = 0;
    std::int64_t unusable_ = 0;
};

}  // namespace

bool looksLikeTrtexec(std::string_view head) {
    const auto has = [&](std::string_view key) { return head.find(key) != std::string_view::npos; };
    return has("\"startComputeMs\"") || (has("\"timeMs\"") && has("\"averageMs\""));
}

void importTrtexec(const std::filesystem::path& path, EventSink& sink) {
    const trtexec::Records records = trtexec::readRecords(path);
    Catalog& catalog = sink.catalog();
    Importer importer(sink);
    const bool several = records.runs.size() > 1;
    for (int number = 1; const std::vector<Record>& run : records.runs) {
        const std::string ordinal = "run " + std::to_string(number++);
        const std::string name = several ? "trtexec " + ordinal : "trtexec";
        const std::string label = (several ? ordinal + " of " : "") + path.filename().string();
        const ProcessId process = catalog.addProcess({0, name, path});
        catalog.setFact(process, facts::kLog, label);
        importer.addRun(run, process);
        limits::kEventDays.check(importer.days(), path);
    }
    if (!importer.hasInferences() && catalog.layers().empty()) {
        throw Error(path.string() + " seems to be from trtexec, but none of its entries can be read. " +
                    "Export it again, and leave it as trtexec writes it.");
    }
    if (const std::int64_t skipped = records.skipped + importer.unusable(); skipped > 0) {
        catalog.addProblem(
            {"skipped_lines", skipped,
             "Entries of " + path.string() + " that are cut short or unreadable were left out."});
    }
    if (records.isCut) {
        catalog.addProblem({"truncated", 1, path.string() + " is cut short, so it may lack entries."});
    }
    if (several && importer.hasInferences()) {
        catalog.addProblem(
            {"not_aligned", std::ssize(records.runs),
             path.string() + " holds several runs and no clock, so they were put one after another."});
    }
    catalog.setFact(facts::kImportedFrom, ImportSource::Trtexec);
    catalog.setFact(facts::kClock, TraceClock::None);
    catalog.setComplete(!records.isCut);
}

}  // namespace slicescope
