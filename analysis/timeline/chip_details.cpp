#include "analysis/timeline/chip_details.h"

#include "analysis/features/chip/quantities.h"
#include "analysis/model/names.h"
#include "analysis/table/format.h"

namespace slicescope {
namespace {

using FactList = std::vector<Details::Fact>;

const char* describe(HandOver::Evidence evidence) {
    switch (evidence) {
        case HandOver::Evidence::Arguments: return "the launch's arguments";
        case HandOver::Evidence::AttachState: return "its attach state";
        case HandOver::Evidence::Faults: return "the CPU's page faults";
        case HandOver::Evidence::FaultCount: break;
    }
    return "a count of page faults, without addresses";
}

void addSite(FactList& facts, const Trace& trace, StringId site) {
    if (const std::string& text = trace.catalog().text(site); !text.empty()) {
        facts.push_back({"Allocated in", printable(text)});
    }
}

}  // namespace

std::string inWords(std::string_view name) {
    std::string words(name);
    std::ranges::replace(words, '_', ' ');
    return words;
}

std::string_view titleOf(Job::Kind kind) {
    switch (kind) {
        case Job::Kind::Dla: return "DLA job";
        case Job::Kind::Enqueue: return "enqueue";
        case Job::Kind::Upload: return "upload";
        case Job::Kind::Compute: return "compute";
        case Job::Kind::Download: return "download";
        case Job::Kind::Unknown: break;
    }
    return "job";
}

FactList factsOf(const Trace& trace, const ProcessMemory& memory, const HandOver& handOver) {
    FactList facts;
    if (memory.needsMaintenance) {
        facts.push_back({"Coherency cost",
                         handOver.extra ? formatDuration(*handOver.extra) + " (estimated)" : "unknown"});
        facts.push_back(
            {"Cache maintenance", handOver.bytes ? "up to " + formatBytes(*handOver.bytes) : "unknown"});
    }
    if (handOver.faultedPages) {
        facts.push_back({"Faulted pages", formatCount(*handOver.faultedPages)});
    }
    facts.push_back({"Known from", describe(handOver.evidence)});
    if (handOver.allocation != kNone) {
        const Allocation& allocation = memory.allocations[handOver.allocation];
        facts.push_back(
            {"Allocation", formatBytes(allocation.bytes) + " at " + formatAddress(allocation.address)});
        addSite(facts, trace, allocation.site);
    }
    return facts;
}

FactList factsOf(const Trace& trace, const MemoryEvent& event) {
    using Kind = MemoryEvent::Kind;
    FactList facts{
        {"Duration", event.start == event.end ? "an instant" : formatDuration(event.end - event.start)}};
    if (event.kind == Kind::GpuFaultGroup || event.kind == Kind::FaultCount) {
        facts.push_back({event.kind == Kind::FaultCount ? "Faults" : "Groups", formatCount(event.amount)});
    } else if (event.kind != Kind::CpuFault && event.amount > 0) {
        facts.push_back({"Size", formatBytes(event.amount)});
    }
    if (event.detail != MemoryEvent::Detail::Unknown) {
        const bool isCause = event.detail <= MemoryEvent::Detail::OutOfMemory;
        facts.push_back({isCause ? "Cause" : "Kind", inWords(nameOf(event.detail))});
    }
    if (event.address != 0) {
        facts.push_back({"Address", formatAddress(event.address)});
    }
    addSite(facts, trace, event.site);
    return facts;
}

FactList factsOf(const Trace& trace, const Job& job) {
    FactList facts{{"Duration", formatDuration(job.end - job.start)}};
    if (job.kind != Job::Kind::Dla) {
        facts.push_back({"Inference", formatCount(job.sequence + 1)});
        return facts;
    }
    const bool isKnown = job.submitted > 0 && job.submitted <= job.start;
    facts.push_back({"Queued", isKnown ? formatDuration(job.start - job.submitted) : "unknown"});
    const std::string& engine = trace.catalog().text(job.engine);
    facts.push_back({"Core", engine.empty() ? "unknown" : printable(engine)});
    return facts;
}

FactList factsOf(const Trace& trace, const Sample& sample) {
    const Counter& counter = trace.catalog().counters()[sample.counter];
    FactList facts{{"Value", formatQuantity(counter.quantity, static_cast<double>(sample.value))},
                   {"Source", printable(counter.source)}};
    if (counter.quantity == Quantity::DlaPowered) {
        facts.push_back({"Note", "a DLA that is powered need not be busy"});
    }
    return facts;
}

}  // namespace slicescope
