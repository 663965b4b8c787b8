#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>
#include <vector>

namespace slicescope {

/// The type of kNone.
struct None {
    constexpr operator std::uint32_t() const { return std::numeric_limits<std::uint32_t>::max(); }
};

/// An id, index or CUDA number that is absent or unknown.
inline constexpr None kNone;

/// The index of a `Row` in its table. It reads as a number, but only a constant or a cast turns a number into
/// one, and the id of one table never passes for that of another.
template <class Row>
class StrongId {
public:
    constexpr StrongId() = default;
    constexpr StrongId(None none) : index_(none) {}
    consteval StrongId(int constant) : index_(static_cast<std::uint32_t>(constant)) {}
    template <std::integral Index>
        requires(!std::same_as<Index, int>)
    constexpr explicit StrongId(Index index) : index_(static_cast<std::uint32_t>(index)) {}
    template <class Other>
    StrongId(StrongId<Other>) = delete;

    constexpr operator std::uint32_t() const { return index_; }
    constexpr StrongId& operator++() {
        ++index_;
        return *this;
    }
    constexpr StrongId operator++(int) { return StrongId(index_++); }

private:
    std::uint32_t index_ = 0;
};

template <class Row, class Other>
    requires(!std::same_as<Row, Other>)
bool operator==(StrongId<Row>, StrongId<Other>) = delete;

template <class Type>
inline constexpr bool kIsId = false;
template <class Row>
inline constexpr bool kIsId<StrongId<Row>> = true;

/// The ids of a table of that size, in order.
template <class Id>
std::vector<Id> allIds(std::size_t count) {
    std::vector<Id> ids(count);
    std::iota(ids.begin(), ids.end(), Id());
    return ids;
}

// Indexes into the Catalog's tables, never the numbers that CUDA or the system use.
// NOLINTBEGIN(bugprone-forward-declaration-namespace): the agent sees these without the catalog.
using StringId = StrongId<struct InternedString>;
using GpuId = StrongId<struct Gpu>;
using ProcessId = StrongId<struct Process>;
using ThreadId = StrongId<struct Thread>;
using ContextId = StrongId<struct Context>;
using StreamId = StrongId<struct Stream>;
using LaunchId = StrongId<struct Launch>;
using FunctionId = StrongId<struct Function>;
using CounterId = StrongId<struct Counter>;
using LocationId = StrongId<struct Location>;
using StackId = StrongId<struct Stack>;
// NOLINTEND(bugprone-forward-declaration-namespace)

template <template <class> class Each>
using ForEachCatalogId =
    std::tuple<Each<StringId>, Each<FunctionId>, Each<LaunchId>, Each<GpuId>, Each<ProcessId>, Each<ThreadId>,
               Each<ContextId>, Each<StreamId>, Each<CounterId>, Each<StackId>>;

}  // namespace slicescope

template <class Row>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it for a type of our own.
struct std::hash<slicescope::StrongId<Row>> : std::hash<std::uint32_t> {};
