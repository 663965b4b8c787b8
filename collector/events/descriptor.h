#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

// The words in which events.h describes each kind of event. The trace file's tables, its writer and reader,
// sorting, merging, cutting, the limits and the ring of recent events all follow from those descriptions.
namespace slicescope {

/// What a field means, where its type does not tell.
enum class Role : std::uint8_t {
    /// A plain number, an enumeration, or an id that is always set.
    Value,
    /// An id or number that may be kNone, which is NULL in a file.
    Optional,
    /// When the event begins, or happens. It is the first field, and 0 if the time was not taken.
    Start,
    /// It follows the start. A file has the duration in its place.
    End,
    /// Another instant of the event; 0 if unknown.
    Time,
    /// A size or a count, which is never negative.
    Amount,
    /// A measurement of either sign.
    Reading,
};

template <class Event, class Type>
struct EventField {
    const char* column;
    Type Event::*member;
    Role role = Role::Value;
    /// The first format of the trace file that has it, if its table is older.
    int since = 1;
};

template <class Event, class Type, class... Rest>
EventField(const char*, Type Event::*, Rest...) -> EventField<Event, Type>;

/// By what a Trace groups the events.
enum class Home : std::uint8_t {
    /// One process on one GPU.
    Gpu,
    /// One process.
    Host,
    Counter,
    /// They are all in one list.
    Trace,
};

struct EventTraits {
    const char* table;
    /// For the progress that is shown while they are read.
    const char* stage;
    /// The first format of the trace file that has the table.
    int since;
    Home home;
    /// Whether it stops when the program hangs. `--keep-last` keeps the stretch up to the newest such event.
    bool isWork;
    /// Whether the trace's span, and with it `--from`, reaches to hold it.
    bool boundsTrace;
    /// Whether those that start at one instant keep the order of recording. Otherwise the longer comes first.
    bool keepsOrder = false;
};

/// Each specialisation has `traits`; `owner`, the member that leads to the event's home; and `fields`, a
/// tuple with an EventField for every member, in the order of the table's columns.
template <class Event>
struct Descriptor;

template <class Event, class Visit>
constexpr void forEachField(Visit visit) {
    std::apply([&](const auto&... field) { (visit(field), ...); }, Descriptor<Event>::fields);
}

template <class Event>
inline constexpr std::size_t kFieldCount = std::tuple_size_v<decltype(Descriptor<Event>::fields)>;

template <class Event>
concept Timed = std::get<0>(Descriptor<Event>::fields).role == Role::Start;
template <class Event>
concept Lasting = Timed<Event> && std::get<1>(Descriptor<Event>::fields).role == Role::End;

template <class Event>
    requires Timed<std::remove_const_t<Event>>
constexpr auto& startOf(Event& event) {
    return event.*std::get<0>(Descriptor<std::remove_const_t<Event>>::fields).member;
}

/// An instant ends as it starts.
template <Timed Event>
constexpr std::int64_t endOf(const Event& event) {
    return event.*std::get < Lasting<Event> ? 1 : 0 > (Descriptor<Event>::fields).member;
}

struct AnyMember {
    template <class Type>
    operator Type() const;
};

/// How many members a plain struct has: as many initialisers as it takes.
template <class Struct, class... Members>
constexpr std::size_t countMembers() {
    if constexpr (requires { Struct{Members()..., AnyMember()}; }) {
        return countMembers<Struct, Members..., AnyMember>();
    } else {
        return sizeof...(Members);
    }
}

template <class... Events>
struct KindList {
    static_assert(((kFieldCount<Events> == countMembers<Events>()) && ...),
                  "Every member of an event needs a field in its Descriptor.");

    template <class Event>
    static constexpr bool kHas = (std::is_same_v<Event, Events> || ...);
    static constexpr std::size_t kCount = sizeof...(Events);

    /// Such as a tuple with a vector for each kind.
    template <template <class...> class Outer, template <class> class Each>
    using Map = Outer<Each<Events>...>;

    /// Takes `[]<class Event>() {...}`.
    template <class Visit>
    static constexpr void forEach(Visit visit) {
        (visit.template operator()<Events>(), ...);
    }
};

}  // namespace slicescope
