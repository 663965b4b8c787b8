#include "app/load/transplant.h"

#include "collector/events/progress.h"

namespace slicescope {
namespace {

/// The new ids of one kind of thing, by the old.
struct IdMap {
    std::vector<std::uint32_t> ids;

    void operator()(std::uint32_t& id) const { id = id == kNone ? kNone : ids.at(id); }
};

class Remapper {
public:
    Remapper(const Catalog& from, const TransplantOptions& options, EventSink& sink)
        : sink_(sink), shift_(options.shift) {
        copyNames(from, sink.catalog());
        copyOwners(from, options, sink.catalog());
        copyDescriptions(from, options.origin, sink.catalog());
    }

    template <class Event>
    void copy(std::span<const Event> events) {
        reportProgress("Merging");
        for (Event event : events) {
            if constexpr (requires { event.start; }) {
                event.start += shift_;
                event.end += shift_;
            } else if constexpr (requires { event.time; }) {
                event.time += shift_;
            }
            remap(event);
            sink_.add(event);
        }
    }

    const std::vector<GpuId>& gpus() const { return gpu_.ids; }

private:
    void copyNames(const Catalog& from, Catalog& to) {
        for (const std::string& text : from.strings()) {
            string_.ids.push_back(to.intern(text));
        }
        for (const StringId name : from.functions()) {
            function_.ids.push_back(to.internFunction(from.text(name)));
        }
        for (Launch launch : from.launches()) {
            string_(launch.name);
            string_(launch.symbol);
            launch_.ids.push_back(to.intern(launch));
        }
    }

    void copyOwners(const Catalog& from, const TransplantOptions& options, Catalog& to) {
        for (Gpu gpu : from.gpus()) {
            gpu.uuid = options.ownGpus ? "" : gpu.uuid;
            const auto known = options.knownGpus.find(static_cast<GpuId>(gpu_.ids.size()));
            gpu_.ids.push_back(known != options.knownGpus.end() ? known->second : to.addGpu(gpu));
        }
        for (const Process& process : from.processes()) {
            process_.ids.push_back(to.addProcess(process));
        }
        for (Thread thread : from.threads()) {
            process_(thread.process);
            thread_.ids.push_back(to.threadOf(thread.process, thread.tid));
            to.editThread(thread_.ids.back()) = thread;
        }
        for (Context context : from.contexts()) {
            process_(context.process);
            gpu_(context.gpu);
            context_.ids.push_back(to.contextOf(context.process, context.number));
            to.editContext(context_.ids.back()) = context;
        }
        for (Stream stream : from.streams()) {
            context_(stream.context);
            stream_.ids.push_back(to.streamOf(stream.context, stream.number));
            to.editStream(stream_.ids.back()) = stream;
        }
    }

    /// A GPU's counters carry its id in their name.
    std::string renumbered(const std::string& name) const {
        for (std::size_t old = 0; old < gpu_.ids.size(); ++old) {
            if (name == "GPU " + std::to_string(old)) {
                return "GPU " + std::to_string(gpu_.ids[old]);
            }
        }
        return name;
    }

    void copyDescriptions(const Catalog& from, const std::string& origin, Catalog& to) {
        for (Counter counter : from.counters()) {
            counter.source += origin;
            counter.name = renumbered(counter.name);
            counter_.ids.push_back(to.addCounter(counter));
        }
        for (Layer layer : from.layers()) {
            process_(layer.process);
            to.addLayer(layer);
        }
        for (const Problem& problem : from.problems()) {
            to.addProblem(problem);
        }
        for (const auto& [key, value] : from.facts()) {
            if (key.first != kNone) {
                to.setFact(process_.ids.at(key.first), key.second, value);
            }
        }
    }

    void remap(Kernel& kernel) const {
        stream_(kernel.stream);
        launch_(kernel.launch);
    }
    void remap(Transfer& transfer) const { stream_(transfer.stream); }
    void remap(Call& call) const {
        thread_(call.thread);
        function_(call.function);
    }
    void remap(Range& range) const {
        thread_(range.thread);
        string_(range.name);
        string_(range.domain);
    }
    void remap(Sync& sync) const {
        context_(sync.context);
        stream_(sync.stream);
    }
    void remap(EventRecord& record) const { stream_(record.stream); }
    void remap(Overhead& overhead) const {
        thread_(overhead.thread);
        string_(overhead.name);
    }
    void remap(ContextSwitch& contextSwitch) const { context_(contextSwitch.context); }
    void remap(MemoryEvent& event) const {
        process_(event.process);
        gpu_(event.gpu);
        thread_(event.thread);
        stream_(event.stream);
        string_(event.site);
    }
    void remap(Sample& sample) const { counter_(sample.counter); }
    void remap(Job& job) const {
        job.submitted += job.submitted == 0 ? 0 : shift_;
        process_(job.process);
        string_(job.engine);
    }

    EventSink& sink_;
    Nanos shift_;
    IdMap string_, function_, launch_, gpu_, process_, thread_, context_, stream_, counter_;
};

}  // namespace

std::vector<GpuId> transplant(const Trace& trace, const TransplantOptions& options, EventSink& sink) {
    Remapper remapper(trace.catalog(), options, sink);
    for (const Tenant& tenant : trace.tenants()) {
        remapper.copy(tenant.kernels());
        remapper.copy(tenant.transfers());
        remapper.copy(tenant.switches());
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        const Host& host = trace.host(process);
        remapper.copy(host.calls());
        remapper.copy(host.ranges());
        remapper.copy(host.syncs());
        remapper.copy(host.eventRecords());
        remapper.copy(host.overheads());
        remapper.copy(host.memoryEvents());
    }
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        remapper.copy(trace.samples(counter));
    }
    remapper.copy(trace.jobs());
    return remapper.gpus();
}

}  // namespace slicescope
