#pragma once

#include <functional>
#include <set>

#include "analysis/model/trace.h"
#include "collector/events/catalog_copier.h"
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
        forEachField<Event>([&](const auto& field) {
            if constexpr (auto& value = event.*field.member;
                          kIsId<std::remove_reference_t<decltype(value)>>) {
                remap(value);
            } else if constexpr (std::is_same_v<decltype(value), Nanos&>) {
                const bool isTime = field.role == Role::Start || field.role == Role::End ||
                                    (field.role == Role::Time && value != 0);
                value += isTime ? shift_ : 0;
            }
        });
        sink_.add(event);
    }

    /// The new ids, by the old.
    const std::vector<GpuId>& gpus() const { return std::get<NewIds<GpuId>>(ids_); }
    const std::vector<ProcessId>& processes() const { return std::get<NewIds<ProcessId>>(ids_); }
    const std::vector<CounterId>& counters() const { return std::get<NewIds<CounterId>>(ids_); }

private:
    template <class Id>
    using NewIds = std::vector<Id>;

    template <class Id>
    NewIds<Id>& newIds() {
        return std::get<NewIds<Id>>(ids_);
    }
    template <class Id>
    void remap(Id& id) {
        id = id == kNone ? kNone : newIds<Id>().at(id);
    }
    void remap(StringId& id) { names_.remap(id); }
    void remap(LaunchId& id) { names_.remap(id); }
    void remap(StackId& id) { names_.remap(id); }
    void remap(FunctionId& id) { names_.remap(id); }

    void copyNames(bool areAllUsed);
    void copyOwners(const RemapOptions& options, Catalog& to);
    void copyDescriptions(const RemapOptions& options, Catalog& to);

    const Catalog& from_;
    EventSink& sink_;
    Nanos shift_;
    NameCopier names_;
    ForEachCatalogId<NewIds> ids_;
};

}  // namespace slicescope
