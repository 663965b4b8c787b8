#include "analysis/io/import/kineto/kineto_process.h"

#include "analysis/io/import/cupti_names.h"
#include "collector/base/demangle.h"
#include "collector/events/call_kind.h"

namespace slicescope::kineto {
namespace {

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

/// From `Memcpy HtoD (Pageable -> Device)` or `Memset (Device)`.
void readKinds(std::string_view name, bool isMemset, Transfer& transfer) {
    constexpr std::string_view kArrow = " -> ";
    const std::string_view direction = name.substr(name.find(' ') + 1, 4);
    transfer.kind = isMemset ? TransferKind::Memset : directionNamed(direction);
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

}  // namespace

bool ProcessImporter::addEvent(const Record& event) {
    if (event[Field::Phase] == "M") {
        ids_.takeMetadata(event);
        return true;
    }
    if (event[Field::Phase] != "X") {
        return tensors_.add(event, ids_);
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
    } else if (category == "cpu_op" || category == "Operator") {
        addOperator(event, Operator::Kind::Operator);
    } else if (category == "python_function") {
        addOperator(event, Operator::Kind::PythonFunction);
    } else {
        return false;
    }
    return true;
}

void ProcessImporter::finish(const Devices& devices) {
    for (Transfer& transfer : unsized_) {
        transfer.bytes = sizes_[transfer.correlation];
        sink_.add(transfer);
    }
    if (!overheads_.empty()) {
        emitOverheads(0, std::numeric_limits<Nanos>::max(), catalog_.threadOf(ids_.process(), 0));
    }
    ids_.finish(devices);
    tensors_.finish(ids_, sink_);
}

void ProcessImporter::addCall(const Record& event) {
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
StreamId ProcessImporter::streamOfWork(const Record& event) {
    hasWork_ = true;
    const StreamId stream = ids_.stream(event);
    return stream != kNone ? stream : ids_.stream(ids_.context(event), 0);
}

void ProcessImporter::addKernel(const Record& event) {
    const std::string_view name = event[Field::Name];
    const Launch launch{
        .name = name.starts_with("_Z") ? catalog_.intern(demangle(std::string(name))) : catalog_.intern(name),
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

void ProcessImporter::addTransfer(const Record& event, bool isMemset) {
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

void ProcessImporter::addSync(const Record& event) {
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
void ProcessImporter::addOverhead(const Record& event) {
    auto overhead = timed<Overhead>(event);
    overhead.name = catalog_.intern(event[Field::Name]);
    overheads_.emplace(overhead.start, overhead);
}

void ProcessImporter::emitOverheads(Nanos from, Nanos to, ThreadId thread) {
    auto next = overheads_.lower_bound(from);
    while (next != overheads_.end() && next->first < to) {
        next->second.thread = thread;
        sink_.add(next->second);
        next = overheads_.erase(next);
    }
}

void ProcessImporter::addRange(const Record& event) {
    auto range = timed<Range>(event);
    range.kind = Range::Kind::Annotation;
    range.thread = ids_.threadOfRange(event);
    range.name = catalog_.intern(event[Field::Name]);
    emit(range);
}

void ProcessImporter::addOperator(const Record& event, Operator::Kind kind) {
    // A list of a thousand tensors tells no more than its beginning.
    constexpr std::size_t kLongestShapes = 1000;
    auto added = timed<Operator>(event);
    added.kind = kind;
    added.thread = ids_.threadOfRange(event);
    added.name = catalog_.intern(event[Field::Name]);
    if (const std::string_view shapes = event[Field::Shapes];
        shapes.find_first_not_of("[], ") != std::string_view::npos) {
        added.shapes = catalog_.intern(shapes.substr(0, kLongestShapes));
    }
    sink_.add(added);
}

}  // namespace slicescope::kineto
