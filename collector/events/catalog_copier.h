#pragma once

#include "collector/events/catalog.h"

namespace slicescope {

/// Turns the ids of one catalog's names into another's, and copies each name when it is first met.
class NameCopier {
public:
    NameCopier(const Catalog& from, Catalog& to);

    void remap(StringId& id);
    void remap(LaunchId& id);
    void remap(StackId& id);
    void remap(FunctionId& id);

protected:
    /// The new id for an old one, which is kNone until it has been copied.
    template <class Id>
    Id& copyOf(Id id) {
        return std::get<NewIds<Id>>(ids_).at(id);
    }
    template <class Id>
    void expect(std::size_t count) {
        std::get<NewIds<Id>>(ids_).assign(count, kNone);
    }

    const Catalog& from_;
    Catalog& to_;

private:
    template <class Id>
    using NewIds = std::vector<Id>;

    ForEachCatalogId<NewIds> ids_;
};

/// The same for all that an event refers to, into a fresh catalog. GPUs and counters are few, so all come
/// along and keep their ids. So do the facts about the whole, but no problems.
class CatalogCopier final : public NameCopier {
public:
    /// With KeepIds, a process that is never met leaves an empty row.
    enum class Processes { KeepIds, CloseUp };

    CatalogCopier(const Catalog& from, Catalog& to, Processes processes);

    using NameCopier::remap;
    /// Its facts come with it.
    void remap(ProcessId& id);
    void remap(ThreadId& id);
    void remap(ContextId& id);
    void remap(StreamId& id);
    static void remap(GpuId& /*same*/) {}
    static void remap(CounterId& /*same*/) {}

    template <EventKind Event>
    void remap(Event& event) {
        forEachField<Event>([&](const auto& field) {
            if constexpr (auto& value = event.*field.member;
                          kIsId<std::remove_reference_t<decltype(value)>>) {
                if (value != kNone) {
                    remap(value);
                }
            }
        });
    }
    template <class Value>
    Value remapped(Value value) {
        remap(value);
        return value;
    }

    /// kNone if it has not been met.
    ProcessId find(ProcessId old) { return copyOf(old); }

private:
    void copyFacts(ProcessId old, ProcessId copy);

    Processes processes_;
};

}  // namespace slicescope
