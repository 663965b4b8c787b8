#include <set>

#include "analysis/io/load/merge.h"
#include "collector/base/progress.h"

namespace slicescope {
namespace {

/// Two tools give one switch or reading different times, so whatever falls within the other's is a repeat.
bool isWithin(Span others, Nanos time) {
    // Less than the time between two switches.
    constexpr Nanos kSlack = 5000;
    return Span{others.start - kSlack, others.end + kSlack}.contains(time);
}

/// Another part's view of the same things.
struct Source {
    const Trace* trace = nullptr;
    ProcessId process = kNone;
    /// Turns our times into its own.
    Nanos shift = 0;
};

/// Tells which events of one kind and home the other parts have too.
template <class Event>
class Repeats {
public:
    void addOther(std::span<const Event> events, Nanos shift) {
        if constexpr (Timed<Event>) {
            others_.emplace_back(events, shift);
        } else {
            for (const Event& event : events) {
                correlations_.insert(event.correlation);
            }
        }
    }

    void copyTheRest(std::span<const Event> events, Remapper& remapper) const {
        reportProgress("Merging");
        for (const Event& event : events) {
            if (!isRepeat(event)) {
                remapper.add(event);
            }
        }
    }

private:
    bool isRepeat(const Event& event) const {
        if constexpr (Timed<Event>) {
            return std::ranges::any_of(
                others_, [&](const auto& other) { return isIn(other.first, event, other.second); });
        } else {
            return correlations_.contains(event.correlation);
        }
    }

    static bool isIn(std::span<const Event> events, const Event& event, Nanos shift) {
        if constexpr (Lasting<Event>) {
            const auto alike = std::ranges::equal_range(events, event.start + shift, {}, &Event::start);
            return std::ranges::find(alike, event.end + shift, &Event::end) != alike.end();
        } else {
            return !events.empty() &&
                   isWithin({startOf(events.front()), startOf(events.back())}, startOf(event) + shift);
        }
    }

    std::vector<std::pair<std::span<const Event>, Nanos>> others_;
    std::set<std::uint32_t> correlations_;
};

void copyGpuProcess(const Trace& trace, const GpuProcess& gpuProcess, const std::vector<Source>& sources,
                    Remapper& remapper) {
    gpuProcess.forEachKind([&]<class Event>(std::span<const Event> events) {
        Repeats<Event> repeats;
        for (const Source& source : sources) {
            for (const GpuProcess& other : source.trace->gpuProcesses()) {
                // An instant is a repeat by its time alone, so it must be of the same GPU.
                if (other.process() == source.process &&
                    (Lasting<Event> || source.trace->catalog().gpus()[other.gpu()].uuid ==
                                           trace.catalog().gpus()[gpuProcess.gpu()].uuid)) {
                    repeats.addOther(other.events<Event>(), source.shift);
                }
            }
        }
        repeats.copyTheRest(events, remapper);
    });
}

/// `twinIn` gives a pointer to the same home in a source, or null.
template <class Arrays, class TwinIn>
void copyHome(const Arrays& home, const std::vector<Source>& sources, Remapper& remapper, TwinIn twinIn) {
    home.forEachKind([&]<class Event>(std::span<const Event> events) {
        Repeats<Event> repeats;
        for (const Source& source : sources) {
            if (const Arrays* twin = twinIn(source)) {
                repeats.addOther(twin->template events<Event>(), source.shift);
            }
        }
        repeats.copyTheRest(events, remapper);
    });
}

}  // namespace

std::optional<CounterId> twinOf(const Counter& counter, const Trace& other) {
    const std::vector<Counter>& counters = other.catalog().counters();
    const auto twin = std::ranges::find_if(counters, [&](const Counter& one) {
        return std::tie(one.quantity, one.name, one.source, one.whyUnavailable) ==
               std::tie(counter.quantity, counter.name, counter.source, counter.whyUnavailable);
    });
    return twin == counters.end() ? std::nullopt : std::optional(CounterId(twin - counters.begin()));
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
    for (const GpuProcess& gpuProcess : trace.gpuProcesses()) {
        copyGpuProcess(trace, gpuProcess, sourcesOf(gpuProcess.process()), remapper);
    }
    for (ProcessId process = 0; process < trace.catalog().processes().size(); ++process) {
        copyHome(trace.host(process), sourcesOf(process), remapper,
                 [](const Source& source) { return &source.trace->host(source.process); });
    }
    std::vector<Source> kin;
    for (const std::size_t other : processes.kinOf(part)) {
        kin.push_back(sourceOf(other, kNone));
    }
    for (CounterId counter = 0; counter < trace.catalog().counters().size(); ++counter) {
        std::vector<Span> repeated;
        for (const Source& source : kin) {
            const std::optional<CounterId> twin = twinOf(trace.catalog().counters()[counter], *source.trace);
            if (const Readings other = twin ? source.trace->samples(*twin) : Readings(); !other.empty()) {
                repeated.push_back({other.front().time - source.shift, other.back().time - source.shift});
            }
        }
        reportProgress("Merging");
        for (const Sample& sample : trace.samples(counter)) {
            if (std::ranges::none_of(repeated, [&](Span span) { return isWithin(span, sample.time); })) {
                remapper.add(sample);
            }
        }
    }
    copyHome(trace.ofWhole(), kin, remapper, [](const Source& source) { return &source.trace->ofWhole(); });
}

}  // namespace slicescope
