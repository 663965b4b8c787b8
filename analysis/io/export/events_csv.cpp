#include <fmt/ranges.h>

#include "analysis/features/chip/quantities.h"
#include "analysis/io/export/exporters.h"
#include "analysis/io/export/text_stream.h"
#include "analysis/model/names.h"
#include "analysis/render/writers.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

constexpr const char* kHeader =
    "kind,start_ns,end_ns,duration_ns,process,pid,tid,gpu,context,stream,correlation,name,detail,amount,"
    "address,grid,block\n";

/// Whatever an event lacks stays empty.
struct Fields {
    ProcessId process = kNone;
    ThreadId thread = kNone;
    GpuId gpu = kNone;
    ContextId context = kNone;
    StreamId stream = kNone;
    std::uint32_t correlation = 0;
    /// These two are ready for CSV.
    std::string_view name;
    std::string_view detail;
    std::optional<std::int64_t> amount;
    std::uint64_t address = 0;
    /// Both `grid` and `block`.
    std::string_view shape = ",";
};

class EventRows {
public:
    EventRows(const Catalog& catalog, TextStream& out)
        : catalog_(catalog),
          out_(out),
          names_(catalog.strings().size()),
          shapes_(catalog.launches().size()),
          counters_(catalog.counters().size()) {}

    void operator()(const Kernel& kernel) {
        const Launch& launch = catalog_.launches()[kernel.launch];
        const std::string& shape = shapes_.of(kernel.launch, [&] {
            return fmt::format("{},{}", fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"));
        });
        row("kernel", spanOf(kernel),
            {.stream = kernel.stream,
             .correlation = kernel.correlation,
             .name = text(launch.name),
             .shape = launch.grid[0] == 0 ? "," : std::string_view(shape)});
    }
    void operator()(const Transfer& transfer) {
        const std::string memory =
            transfer.isMemset() ? "" : fmt::format("{}_to_{}", nameOf(transfer.from), nameOf(transfer.to));
        row(transfer.isMemset() ? "memset" : "copy", spanOf(transfer),
            {.stream = transfer.stream,
             .correlation = transfer.correlation,
             .name = nameOf(transfer.kind),
             .detail = memory,
             .amount = transfer.bytes});
    }
    void operator()(const Call& call) {
        const std::string result = call.result == 0 ? "" : "error " + std::to_string(call.result);
        row("call", spanOf(call),
            {.thread = call.thread,
             .correlation = call.correlation,
             .name = text(catalog_.functions()[call.function]),
             .detail = result});
    }
    void operator()(const Range& range) {
        row(range.isMark ? "mark" : "range", spanOf(range),
            {.thread = range.thread, .name = text(range.name), .detail = text(range.domain)});
    }
    void operator()(const Operator& event) {
        row(nameOf(event.kind), spanOf(event),
            {.thread = event.thread, .name = text(event.name), .detail = text(event.shapes)});
    }
    void operator()(const ThreadSpan& span) {
        row("thread_state", spanOf(span),
            {.thread = span.thread, .name = nameOf(span.state), .detail = text(span.rivalName)});
    }
    void operator()(const StackSample& sample) {
        row("stack_sample", spanOf(sample),
            {.thread = sample.thread,
             .name = text(catalog_.stacks().leafOf(sample.stack).function),
             .detail = nameOf(sample.state)});
    }
    void operator()(const OsCall& call) {
        row("os_call", spanOf(call), {.thread = call.thread, .name = text(call.name)});
    }
    void operator()(const GraphNode& node) {
        const std::string original = node.original == 0 ? "" : "copy of " + std::to_string(node.original);
        row("graph_node", spanOf(node), {.thread = node.thread, .detail = original, .amount = node.node});
    }
    void operator()(const DeviceMemory& event) {
        row("device_memory", spanOf(event),
            {.process = event.process,
             .thread = event.thread,
             .gpu = event.gpu,
             .correlation = event.correlation,
             .name = nameOf(event.kind),
             .detail = nameOf(event.type),
             .amount = event.bytes,
             .address = event.address});
    }
    void operator()(const Sync& sync) {
        row("sync", spanOf(sync),
            {.context = sync.context, .stream = sync.stream, .correlation = sync.correlation});
    }
    /// It has no time, and its call has a row.
    void operator()(const EventRecord& /*record*/) {}
    void operator()(const Overhead& overhead) {
        row("overhead", spanOf(overhead), {.thread = overhead.thread, .name = text(overhead.name)});
    }
    void operator()(const ContextSwitch& record) {
        row("switch", {record.time, record.time},
            {.context = record.context, .name = record.entered ? "in" : "out"});
    }
    void operator()(const MemoryEvent& event) {
        row("memory", spanOf(event),
            {.process = event.process,
             .thread = event.thread,
             .gpu = event.gpu,
             .stream = event.stream,
             .correlation = event.correlation,
             .name = nameOf(event.kind),
             .detail = nameOf(event.detail),
             .amount = event.amount,
             .address = event.address});
    }
    void operator()(const Sample& sample) {
        const Counter& counter = catalog_.counters()[sample.counter];
        row("sample", {sample.time, sample.time},
            {.name = counters_.of(sample.counter, [&] { return csvField(counterLabel(counter)); }),
             .detail = styleOf(counter.quantity).key,
             .amount = sample.value});
    }
    void operator()(const Job& job) {
        row("job", spanOf(job),
            {.process = job.process,
             .name = nameOf(job.kind),
             .detail = text(job.engine),
             .amount = job.sequence});
    }

private:
    std::string_view text(StringId id) {
        return id == 0 ? std::string_view() : names_.of(id, [&] { return csvField(catalog_.text(id)); });
    }

    /// A stream tells its context, and that its GPU and process.
    void fillInOwners(Fields& fields) const {
        if (fields.stream != kNone) {
            fields.context = catalog_.streams()[fields.stream].context;
        }
        if (fields.context != kNone) {
            const Context& context = catalog_.contexts()[fields.context];
            fields.gpu = fields.process == kNone ? context.gpu : fields.gpu;
            fields.process = context.process;
        } else if (fields.thread != kNone) {
            fields.process = catalog_.threads()[fields.thread].process;
        }
    }

    void idField(std::uint32_t id, std::uint32_t absent = kNone) {
        id == absent ? out_ << "," : out_ << id << ",";
    }

    template <class Described>
    void numberField(const std::vector<Described>& all, std::uint32_t id, std::int64_t Described::*number) {
        id == kNone ? out_ << "," : out_ << all[id].*number << ",";
    }

    void row(std::string_view kind, Span span, Fields fields) {
        fillInOwners(fields);
        out_ << kind << "," << span.start << "," << span.end << "," << span.length() << ",";
        idField(fields.process);
        numberField(catalog_.processes(), fields.process, &Process::pid);
        numberField(catalog_.threads(), fields.thread, &Thread::tid);
        idField(fields.gpu);
        numberField(catalog_.contexts(), fields.context, &Context::number);
        numberField(catalog_.streams(), fields.stream, &Stream::number);
        idField(fields.correlation, 0);
        out_ << fields.name << "," << fields.detail << ",";
        if (fields.amount) {
            out_ << *fields.amount;
        }
        out_ << "," << (fields.address == 0 ? "" : formatAddress(fields.address)) << "," << fields.shape
             << "\n";
        out_.flushIfFull();
    }

    const Catalog& catalog_;
    TextStream& out_;
    TextCache names_;
    TextCache shapes_;
    TextCache counters_;
};

}  // namespace

void writeEventsCsv(const Cut& cut, const WriteBytes& write) {
    TextStream out(write);
    out << kHeader;
    cut.forEachEvent(EventRows(cut.trace().catalog(), out));
    out.flush();
}

}  // namespace slicescope
