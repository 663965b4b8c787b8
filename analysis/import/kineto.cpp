#include "analysis/import/kineto.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/import/json_repair.h"
#include "analysis/import/kineto_identities.h"
#include "analysis/import/kineto_reader.h"
#include "collector/events/call_kind.h"
#include "collector/events/demangle.h"
#include "collector/events/torch_facts.h"

namespace slicescope {
namespace {

using kineto::Field;
using kineto::Record;

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// A time that is missing or absurd gives zeros, which a sink counts as invalid.
template <class Event>
Event timed(const Record& record) {
    const auto start = record.time(Field::Start);
    const auto duration = record.time(Field::Duration);
    return start && duration ? Event{*start, *start + *duration} : Event{};
}

std::uint32_t idOf(const Record& record, Field field, std::uint32_t otherwise = 0) {
    const std::int64_t id = record.integer(field).value_or(-1);
    return id >= 0 ? static_cast<std::uint32_t>(id) : otherwise;
}

/// The enumerators are in the order of the names, after Unknown.
template <class Enum>
Enum named(std::string_view text, std::initializer_list<std::string_view> names) {
    const auto* const found = std::ranges::find(names, text);
    return found == names.end() ? Enum::Unknown : static_cast<Enum>(found - names.begin() + 1);
}

MemoryKind memoryNamed(std::string_view text) {
    return named<MemoryKind>(
        text, {"Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"});
}

/// From `Memcpy HtoD (Pageable -> Device)` or `Memset (Device)`.
void readKinds(std::string_view name, bool isMemset, Transfer& transfer) {
    constexpr std::string_view kArrow = " -> ";
    const std::string_view direction = name.substr(name.find(' ') + 1, 4);
    transfer.kind = isMemset ? TransferKind::Memset
                             : named<TransferKind>(direction, {"HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                                               "DtoA", "DtoD", "HtoH", "PtoP"});
    std::string_view ends = name.substr(name.find('(') + 1);
    ends = ends.substr(0, ends.find(')'));
    if (const std::size_t arrow = ends.find(kArrow); arrow != std::string_view::npos) {
        transfer.from = memoryNamed(ends.substr(0, arrow));
        ends.remove_prefix(arrow + kArrow.size());
    }
    transfer.to = memoryNamed(ends);
}

/// Older versions file annotations among the operators. Operators would pass for frames.
bool isAnnotation(std::string_view category, std::string_view name) {
    if (category == "cpu_op") {
        return name.starts_with("ProfilerStep#") || name.starts_with("Optimizer.") ||
               name.starts_with("enumerate(DataLoader)");
    }
    if (category == "Operator") {
        return !contains(name, "::") && !contains(name, "Backward") && !name.ends_with('_') &&
               name != "detach";
    }
    return category == "user_annotation";
}

class Importer {
public:
    explicit Importer(EventSink& sink) : sink_(sink), catalog_(sink.catalog()), ids_(catalog_) {}

    kineto::Damage read(const std::filesystem::path& path) {
        const kineto::Damage damage = kineto::readRecords(
            path, {[&](const Record& event) {
                       addEvent(event);
                       ids_.checkLimits(path);
                   },
                   [&](const Record& device) {
                       ids_.describeDevice(device);
                       ids_.checkLimits(path);
                   },
                   [this](std::string_view key, const Record& value) { addMember(key, value); }});
        for (Transfer& transfer : unsized_) {
            transfer.bytes = sizes_[transfer.correlation];
            sink_.add(transfer);
        }
        if (!overheads_.empty()) {
            emitOverheads(0, std::numeric_limits<Nanos>::max(), catalog_.threadOf(ids_.process(), 0));
        }
        ids_.finish();
        describeClock();
        return damage;
    }

    bool hasWork() const { return hasWork_; }
    bool hasEvents() const { return latest_.has_value(); }

private:
    void addEvent(const Record& event) {
        if (event[Field::Phase] == "M") {
            ids_.takeMetadata(event);
        }
        if (event[Field::Phase] != "X") {
            return;
        }
        const std::string_view category = event[Field::Category];
        if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime") {
            addCall(event);
        } else if (category == "kernel" || category == "Kernel") {
            addKernel(event);
        } else if (category == "gpu_memcpy" || category == "Memcpy") {
            addTransfer(event, false);
        } else if (category == "gpu_memset" || category == "Memset") {
            addTransfer(event, true);
        } else if (category == "cuda_sync") {
            addSync(event);
        } else if (category == "overhead") {
            addOverhead(event);
        } else if (isAnnotation(category, event[Field::Name])) {
            addRange(event);
        }
    }

    void addMember(std::string_view key, const Record& value) {
        const std::string text(value[Field::Value]);
        if (key == "baseTimeNanoseconds") {
            base_ = value.integer(Field::Value);
        } else if (key == "host_name" && !text.empty()) {
            catalog_.setFact(kNone, "host", text);
        } else if (key == "cuda_driver_version") {
            catalog_.setFact(ids_.process(), "driver_version", text);
        } else if (key == "distributedInfo" && value.integer(Field::Rank)) {
            catalog_.setFact(ids_.process(), "rank", std::string(value[Field::Rank]));
        }
    }

    template <class Event>
    void emit(const Event& event) {
        latest_ = std::max(latest_.value_or(0), event.start);
        sink_.add(event);
    }

    void addCall(const Record& event) {
        auto call = timed<Call>(event);
        call.thread = ids_.threadOfCall(event);
        call.function = catalog_.internFunction(plainFunctionName(event[Field::Name]));
        call.correlation = idOf(event, Field::Correlation);
        if (const auto size = event.integer(Field::Size); size > 0) {
            sizes_[call.correlation] = *size;
        }
        emitOverheads(call.start, call.end, call.thread);
        emit(call);
    }

    /// Work on a stream that the file does not name is on stream 0.
    StreamId streamOfWork(const Record& event) {
        hasWork_ = true;
        const StreamId stream = ids_.stream(event);
        return stream != kNone ? stream : ids_.stream(ids_.context(event), 0);
    }

    void addKernel(const Record& event) {
        const std::string_view name = event[Field::Name];
        const Launch launch{
            .name =
                name.starts_with("_Z") ? catalog_.intern(demangle(std::string(name))) : catalog_.intern(name),
            .grid = {event.count(Field::GridX), event.count(Field::GridY), event.count(Field::GridZ)},
            .block = {event.count(Field::BlockX), event.count(Field::BlockY), event.count(Field::BlockZ)},
            .registersPerThread = event.count(Field::Registers),
            // Kineto gives only the sum of static and dynamic.
            .staticSharedBytes = event.count(Field::SharedMemory),
            .graphNode = event.integer(Field::GraphNode).value_or(0)};
        auto kernel = timed<Kernel>(event);
        kernel.stream = streamOfWork(event);
        kernel.launch = catalog_.intern(launch);
        kernel.correlation = idOf(event, Field::Correlation);
        kernel.channel = idOf(event, Field::Channel, kNone);
        emit(kernel);
    }

    void addTransfer(const Record& event, bool isMemset) {
        auto transfer = timed<Transfer>(event);
        transfer.graphNode = event.integer(Field::GraphNode).value_or(0);
        transfer.stream = streamOfWork(event);
        transfer.correlation = idOf(event, Field::Correlation);
        transfer.channel = idOf(event, Field::Channel, kNone);
        readKinds(event[Field::Name], isMemset, transfer);
        if (const auto bytes = event.integer(Field::Bytes); bytes >= 0) {
            transfer.bytes = *bytes;
            emit(transfer);
        } else {
            // ROCm gives the size with the call, which may come later.
            unsized_.push_back(transfer);
        }
    }

    void addSync(const Record& event) {
        auto sync = timed<Sync>(event);
        sync.context = ids_.context(event);
        sync.stream = ids_.stream(event);
        sync.correlation = idOf(event, Field::Correlation);
        // The file has only the recordings that were waited for, so each counts as an event of its own.
        const std::uint32_t recorded = idOf(event, Field::AwaitedCall);
        const StreamId awaited = ids_.stream(sync.context, event.integer(Field::AwaitedStream));
        if (recorded != 0 && awaited != kNone) {
            sync.event = recorded;
            if (recordings_.insert(recorded).second) {
                sink_.add(EventRecord{awaited, recorded, recorded});
            }
        }
        emit(sync);
    }

    /// The file does not say which thread was held, but the call that it was held in follows.
    void addOverhead(const Record& event) {
        auto overhead = timed<Overhead>(event);
        overhead.name = catalog_.intern(event[Field::Name]);
        overheads_.emplace(overhead.start, overhead);
    }

    void emitOverheads(Nanos from, Nanos to, ThreadId thread) {
        auto next = overheads_.lower_bound(from);
        while (next != overheads_.end() && next->first < to) {
            next->second.thread = thread;
            sink_.add(next->second);
            next = overheads_.erase(next);
        }
    }

    void addRange(const Record& event) {
        auto range = timed<Range>(event);
        range.thread = ids_.threadOfRange(event);
        range.name = catalog_.intern(event[Field::Name]);
        emit(range);
    }

    /// The base may follow the events, or have been cut off. Files from before 2024 count from 1970.
    void describeClock() {
        constexpr Nanos kYear2001 = 1'000'000'000'000'000'000;
        const bool countsFrom1970 = latest_ > kYear2001;
        catalog_.setFact(kNone, "imported_from", kTorchProfiler);
        catalog_.setFact(kNone, "clock", countsFrom1970 ? "wall" : "session");
        if (countsFrom1970 || base_ > 0) {
            catalog_.setFact(kNone, "wall_clock_offset_ns", std::to_string(countsFrom1970 ? 0 : *base_));
        }
    }

    EventSink& sink_;
    Catalog& catalog_;
    kineto::Identities ids_;
    std::optional<Nanos> base_;
    std::optional<Nanos> latest_;
    bool hasWork_ = false;
    std::multimap<Nanos, Overhead> overheads_;
    std::vector<Transfer> unsized_;
    std::unordered_map<std::uint32_t, std::int64_t> sizes_;
    std::unordered_set<std::uint32_t> recordings_;
};

void reportDamage(const std::string& file, const kineto::Damage& damage, Catalog& catalog) {
    const auto report = [&](const char* kind, const kineto::Flaws& flaws, const char* fate) {
        if (flaws.count > 0) {
            catalog.addProblem(
                {kind, flaws.count,
                 fmt::format("Entries of {} that are not valid JSON were {}. The first is at byte {}.", file,
                             fate, flaws.firstOffset)});
        }
    };
    report("repaired_events", damage.repaired, "repaired");
    report("skipped_events", damage.skipped, "left out");
    if (damage.isCut) {
        catalog.addProblem({"truncated", 1,
                            fmt::format("{} is cut short or damaged at byte {}. The events before that were "
                                        "kept, but the profiler does not write them in order of time.",
                                        file, damage.size)});
    }
}

}  // namespace

bool looksLikeKineto(std::string_view head) {
    head = afterSpace(head.substr(head.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    if (head.starts_with('[')) {
        return contains(head, R"("ph")") && contains(head, R"("ts")");
    }
    return head.starts_with('{') &&
           (contains(head, R"("traceEvents")") || contains(head, R"("deviceProperties")") ||
            contains(head, R"("distributedInfo")"));
}

void importKineto(const std::filesystem::path& path, EventSink& sink) {
    Importer importer(sink);
    const kineto::Damage damage = importer.read(path);
    if (!importer.hasWork()) {
        const std::string explanation =
            path.string() + (damage.isCut
                                 ? " is cut short before its first kernel or copy. Copy or export it again."
                                 : " has no kernel or copy from the PyTorch profiler. Profile with "
                                   "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA].");
        if (!importer.hasEvents()) {
            throw Error(explanation);
        }
        sink.catalog().addProblem({"no_gpu_work", 1, explanation});
    }
    reportDamage(path.string(), damage, sink.catalog());
    sink.catalog().setComplete(!damage.isCut && damage.skipped.count == 0);
}

}  // namespace slicescope
