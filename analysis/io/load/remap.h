#pragma once

#include <functional>
#include <set>

#include "analysis/model/trace.h"
#include "collector/events/event_sink.h"

namespace slicescope {

struct RemapOptions {
    /// Added to every time.
    Nanos shift = 0;
    /// Otherwise a GPU is one with the sink's GPU of the same UUID.
    bool ownGpus = false;
    /// Added to each counter's source, to tell it from its twin in another file.
    std::string origin;
    /// The trace's GPUs that the sink has already, with their ids there.
    std::map<GpuId, GpuId> knownGpus;
    /// The same for its processes and counters.
    std::map<ProcessId, ProcessId> knownProcesses;
    std::map<CounterId, CounterId> knownCounters;
    /// Processes of which another trace knows more. Their facts stay behind, and their descriptions yield.
    std::set<ProcessId> minorProcesses;
    /// If set, these come along in place of the trace's own.
    std::optional<std::vector<Problem>> problems;
    /// If set, only part of the trace follows: the layers of these processes, and the names that are used.
    std::function<bool(ProcessId)> keeps;
};

/// Copies a catalog into a sink's, which may hold others, and then takes its events one by one. Problems and
/// the facts about processes come along; the facts about the whole do not.
class Remapper {
public:
    Remapper(const Catalog& from, const RemapOptions& options, EventSink& sink);

    template <class Event>
    void add(Event event) {
        if constexpr (requires { event.start; }) {
            event.start += shift_;
            event.end += shift_;
        } else if constexpr (requires { event.time; }) {
            event.time += shift_;
        }
        remap(event);
        sink_.add(event);
    }

    /// The new ids, by the old.
    const std::vector<GpuId>& gpus() const { return gpu_.ids; }
    const std::vector<ProcessId>& processes() const { return process_.ids; }
    const std::vector<CounterId>& counters() const { return counter_.ids; }

private:
    /// The new ids of one kind of thing, by the old.
    struct IdMap {
        std::vector<std::uint32_t> ids;

        void operator()(std::uint32_t& id) const { id = id == kNone ? kNone : ids.at(id); }
    };

    void copyNames(bool areAllUsed);
    void copyOwners(const RemapOptions& options, Catalog& to);
    void copyDescriptions(const RemapOptions& options, Catalog& to);
    std::string renumbered(const std::string& name) const;
    StringId stringFor(StringId old);
    LaunchId launchFor(LaunchId old);

    void remap(Kernel& kernel);
    void remap(Transfer& transfer) const;
    void remap(Call& call) const;
    void remap(Range& range);
    void remap(Sync& sync) const;
    void remap(EventRecord& record) const;
    void remap(Overhead& overhead);
    void remap(ContextSwitch& contextSwitch) const;
    void remap(MemoryEvent& event);
    void remap(Sample& sample) const;
    void remap(Job& job);

    const Catalog& from_;
    EventSink& sink_;
    Nanos shift_;
    /// kNone until they are copied.
    std::vector<StringId> strings_;
    std::vector<LaunchId> launches_;
    IdMap function_, gpu_, process_, thread_, context_, stream_, counter_;
};

}  // namespace slicescope
