#include "analysis/io/load/repeats.h"

#include <set>

#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Another part's view of the same things.
struct Source {
    const Trace* trace = nullptr;
    ProcessId process = kNone;
    /// Turns our times into its own.
    Nanos shift = 0;
};

template <class Event>
bool holds(std::span<const Event> events, const Event& event, Nanos shift) {
    const auto alike = std::ranges::equal_range(events, event.start + shift, {}, &Event::start);
    return std::ranges::find(alike, event.end + shift, &Event::end) != alike.end();
}

/// Two tools give one switch or reading different times, so whatever falls within the other's is a repeat.
template <class Event>
bool covers(std::span<const Event> events, const Event& event, Nanos shift) {
    // Less than the time between two switches.
    constexpr Nanos kSlack = 5000;
    return !events.empty() &&
           Span{events.front().time - kSlack, events.back().time + kSlack}.contains(event.time + shift);
}

class Copier {
public:
    Copier(const Trace& trace, Remapper& remapper) : trace_(trace), remapper_(remapper) {}

    void copyGpuProcess(const GpuProcess& gpuProcess, const std::vector<Source>& sources) {
        Others<Kernel> kernels;
        Others<Transfer> transfers;
        Others<ContextSwitch> switches;
        for (const Source& source : sources) {
            for (const GpuProcess& other : source.trace->gpuProcesses()) {
                if (other.process() == source.process) {
                    kernels.emplace_back(other.kernels(), source.shift);
                    transfers.emplace_back(other.transfers(), source.shift);
                    if (source.trace->catalog().gpus()[other.gpu()].uuid ==
                        trace_.catalog().gpus()[gpuProcess.gpu()].uuid) {
                        switches.emplace_back(other.switches(), source.shift);
                    }
                }
            }
        }
        copy(gpuProcess.kernels(), kernels, holds<Kernel>);
        copy(gpuProcess.transfers(), transfers, holds<Transfer>);
        copy(gpuProcess.switches(), switches, covers<ContextSwitch>);
    }

    void copyHost(const HostProcess& host, const std::vector<Source>& sources) {
        const auto copyKind = [&]<class Event>(std::span<const Event> (HostProcess::*eventsOf)() const) {
            Others<Event> others;
            for (const Source& source : sources) {
                others.emplace_back((source.trace->host(source.process).*eventsOf)(), source.shift);
            }
            copy((host.*eventsOf)(), others, holds<Event>);
        };
        copyKind(&HostProcess::calls);
        copyKind(&HostProcess::ranges);
        copyKind(&HostProcess::syncs);
        copyKind(&HostProcess::overheads);
        copyKind(&HostProcess::memoryEvents);
        std::set<std::uint32_t> recorded;
        for (const Source& source : sources) {
            for (const EventRecord& record : source.trace->host(source.process).eventRecords()) {
                recorded.insert(record.correlation);
            }
        }
        for (const EventRecord& record : host.eventRecords()) {
            if (!recorded.contains(record.correlation)) {
                remapper_.add(record);
            }
        }
    }

    void copyChip(const std::vector<Source>& sources) {
        for (CounterId counter = 0; counter < trace_.catalog().counters().size(); ++counter) {
            Others<Sample> samples;
            for (const Source& source : sources) {
                if (const auto twin = twinOf(trace_.catalog().counters()[counter], *source.trace)) {
                    samples.emplace_back(source.trace->samples(*twin), source.shift);
                }
            }
            copy(trace_.samples(counter), samples, covers<Sample>);
        }
        Others<Job> jobs;
        for (const Source& source : sources) {
            jobs.emplace_back(source.trace->jobs(), source.shift);
        }
        copy(trace_.jobs(), jobs, holds<Job>);
    }

private:
    template <class Event>
    using Others = std::vector<std::pair<std::span<const Event>, Nanos>>;

    template <class Event, class IsIn>
    void copy(std::span<const Event> events, const Others<Event>& others, IsIn isIn) {
        reportProgress("Merging");
        for (const Event& event : events) {
            if (std::ranges::none_of(
                    others, [&](const auto& other) { return isIn(other.first, event, other.second); })) {
                remapper_.add(event);
            }
        }
    }

    const Trace& trace_;
    Remapper& remapper_;
};

}  // namespace

std::optional<CounterId> twinOf(const Counter& counter, const Trace& other) {
    const std::vector<Counter>& counters = other.catalog().counters();
    const auto twin = std::ranges::find_if(counters, [&](const Counter& one) {
        return std::tie(one.quantity, one.name, one.source, one.whyUnavailable) ==
               std::tie(counter.quantity, counter.name, counter.source, counter.whyUnavailable);
    });
    return twin == counters.end() ? std::nullopt
                                  : std::optional(static_cast<CounterId>(twin - counters.begin()));
}

void copyWithoutRepeats(std::size_t part, const std::vector<Part>& parts,
                        const std::vector<Placement>& placements, const SameProcesses& processes,
                        Remapper& remapper) {
    const Trace& trace = parts[part].trace;
    const auto sourceOf = [&](std::size_t other, ProcessId process) {
        return Source{&parts[other].trace, process, placements[part].shift - placements[other].shift};
    };
    const auto sourcesOf = [&](ProcessId process) {
        std::vector<Source> sources;
        for (const ProcessInFile& inFile : processes.filesOf(part, process)) {
            if (inFile.part == part) {
                break;
            }
            sources.push_back(sourceOf(inFile.part, inFile.process));
        }
        return sources;
    };
    Copier copier(trace, remapper);
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        copier.copyGpuProcess(gpuProcess, sourcesOf(gpuProcess.process()));
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        copier.copyHost(trace.host(process), sourcesOf(process));
    }
    std::vector<Source> kin;
    for (const std::size_t other : processes.kinOf(part)) {
        kin.push_back(sourceOf(other, kNone));
    }
    copier.copyChip(kin);
}

}  // namespace slicescope
