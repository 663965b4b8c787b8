#include "app/load/transplant.h"

#include "collector/events/progress.h"

namespace slicescope {

Transplanter::Transplanter(const Catalog& from, const TransplantOptions& options, EventSink& sink)
    : from_(from),
      sink_(sink),
      shift_(options.shift),
      strings_(from.strings().size(), kNone),
      launches_(from.launches().size(), kNone) {
    copyNames(!options.keeps);
    copyOwners(options, sink.catalog());
    copyDescriptions(options, sink.catalog());
}

StringId Transplanter::stringFor(StringId old) {
    StringId& id = strings_.at(old);
    if (id == kNone) {
        id = sink_.catalog().intern(from_.text(old));
    }
    return id;
}

LaunchId Transplanter::launchFor(LaunchId old) {
    LaunchId& id = launches_.at(old);
    if (id == kNone) {
        Launch launch = from_.launches()[old];
        launch.name = stringFor(launch.name);
        launch.symbol = stringFor(launch.symbol);
        id = sink_.catalog().intern(launch);
    }
    return id;
}

void Transplanter::copyNames(bool areAllUsed) {
    // In their old order, since ids break ties in a report's tables.
    for (StringId id = 0; areAllUsed && id < strings_.size(); ++id) {
        stringFor(id);
    }
    for (LaunchId id = 0; areAllUsed && id < launches_.size(); ++id) {
        launchFor(id);
    }
    for (const StringId name : from_.functions()) {
        function_.ids.push_back(sink_.catalog().internFunction(from_.text(name)));
    }
}

void Transplanter::copyOwners(const TransplantOptions& options, Catalog& to) {
    for (Gpu gpu : from_.gpus()) {
        gpu.uuid = options.ownGpus ? "" : gpu.uuid;
        const auto known = options.knownGpus.find(static_cast<GpuId>(gpu_.ids.size()));
        gpu_.ids.push_back(known != options.knownGpus.end() ? known->second : to.addGpu(gpu));
    }
    for (const Process& process : from_.processes()) {
        process_.ids.push_back(to.addProcess(process));
    }
    for (Thread thread : from_.threads()) {
        process_(thread.process);
        thread_.ids.push_back(to.threadOf(thread.process, thread.tid));
        to.editThread(thread_.ids.back()) = thread;
    }
    for (Context context : from_.contexts()) {
        process_(context.process);
        gpu_(context.gpu);
        context_.ids.push_back(to.contextOf(context.process, context.number));
        to.editContext(context_.ids.back()) = context;
    }
    for (Stream stream : from_.streams()) {
        context_(stream.context);
        stream_.ids.push_back(to.streamOf(stream.context, stream.number));
        to.editStream(stream_.ids.back()) = stream;
    }
}

/// A GPU's counters carry its id in their name.
std::string Transplanter::renumbered(const std::string& name) const {
    for (std::size_t old = 0; old < gpu_.ids.size(); ++old) {
        if (name == "GPU " + std::to_string(old)) {
            return "GPU " + std::to_string(gpu_.ids[old]);
        }
    }
    return name;
}

void Transplanter::copyDescriptions(const TransplantOptions& options, Catalog& to) {
    for (Counter counter : from_.counters()) {
        counter.source += options.origin;
        counter.name = renumbered(counter.name);
        counter_.ids.push_back(to.addCounter(counter));
    }
    for (Layer layer : from_.layers()) {
        if (!options.keeps || options.keeps(layer.process)) {
            process_(layer.process);
            to.addLayer(layer);
        }
    }
    for (const Problem& problem : from_.problems()) {
        to.addProblem(problem);
    }
    for (const auto& [key, value] : from_.facts()) {
        if (key.first != kNone) {
            to.setFact(process_.ids.at(key.first), key.second, value);
        }
    }
}

void Transplanter::remap(Kernel& kernel) {
    stream_(kernel.stream);
    kernel.launch = launchFor(kernel.launch);
}

void Transplanter::remap(Transfer& transfer) const { stream_(transfer.stream); }

void Transplanter::remap(Call& call) const {
    thread_(call.thread);
    function_(call.function);
}

void Transplanter::remap(Range& range) {
    thread_(range.thread);
    range.name = stringFor(range.name);
    range.domain = stringFor(range.domain);
}

void Transplanter::remap(Sync& sync) const {
    context_(sync.context);
    stream_(sync.stream);
}

void Transplanter::remap(EventRecord& record) const { stream_(record.stream); }

void Transplanter::remap(Overhead& overhead) {
    thread_(overhead.thread);
    overhead.name = stringFor(overhead.name);
}

void Transplanter::remap(ContextSwitch& contextSwitch) const { context_(contextSwitch.context); }

void Transplanter::remap(MemoryEvent& event) {
    process_(event.process);
    gpu_(event.gpu);
    thread_(event.thread);
    stream_(event.stream);
    event.site = stringFor(event.site);
}

void Transplanter::remap(Sample& sample) const { counter_(sample.counter); }

void Transplanter::remap(Job& job) {
    job.submitted += job.submitted == 0 ? 0 : shift_;
    process_(job.process);
    job.engine = stringFor(job.engine);
}

std::vector<GpuId> transplant(const Trace& trace, const TransplantOptions& options, EventSink& sink) {
    Transplanter transplanter(trace.catalog(), options, sink);
    const auto copy = [&](const auto& events) {
        reportProgress("Merging");
        for (const auto& event : events) {
            transplanter.add(event);
        }
    };
    for (const Tenant& tenant : trace.tenants()) {
        copy(tenant.kernels());
        copy(tenant.transfers());
        copy(tenant.switches());
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const Host& host = trace.host(process);
        copy(host.calls());
        copy(host.ranges());
        copy(host.syncs());
        copy(host.eventRecords());
        copy(host.overheads());
        copy(host.memoryEvents());
    }
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        copy(trace.samples(counter));
    }
    copy(trace.jobs());
    return transplanter.gpus();
}

}  // namespace slicescope
