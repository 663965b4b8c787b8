#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "collector/events/enum_names.h"
#include "collector/events/ids.h"

namespace slicescope {

/// A line of a function, as far as it is known.
struct Location {
    enum class Kind : std::uint8_t {
        Native = 0,
        Python = 1,
        /// The system call in which a thread slept. Its module is what it waited for, such as `a socket`.
        System = 2,
        /// Stands for frames that could not be read.
        Missing = 3,
    };

    /// Demangled; empty where the module has no symbol for it.
    StringId function = 0;
    /// The executable or library, for native code.
    StringId module = 0;
    StringId file = 0;
    /// 0 if unknown.
    std::int32_t line = 0;
    Kind kind = Kind::Native;

    auto key() const {
        return std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, int, Kind>(function, module, file,
                                                                                  line, kind);
    }
};

template <>
inline constexpr std::array kNames<Location::Kind>{"native", "python", "system", "missing"};

/// A call stack: its innermost frame, and the stack of that frame's caller, whose id is always lower.
struct Stack {
    StackId caller = 0;
    LocationId location = 0;
};

/// Call stacks, which share their outer frames. Id 0 is the empty location, and the empty stack.
class StackTable {
public:
    LocationId intern(const Location& location) {
        const auto [entry, isNew] = locationIndex_.try_emplace(location.key(), locations_.size());
        if (isNew) {
            locations_.push_back(location);
        }
        return entry->second;
    }
    StackId intern(Stack stack) {
        const auto [entry, isNew] =
            stackIndex_.try_emplace(std::uint64_t{stack.caller} << 32U | stack.location, stacks_.size());
        if (isNew) {
            stacks_.push_back(stack);
        }
        return entry->second;
    }

    const std::vector<Location>& locations() const { return locations_; }
    const std::vector<Stack>& all() const { return stacks_; }
    StackId callerOf(StackId stack) const { return stacks_[stack].caller; }
    const Location& leafOf(StackId stack) const { return locations_[stacks_[stack].location]; }

    /// The stack and those of all its callers, the outermost first.
    std::vector<StackId> pathTo(StackId stack) const {
        std::vector<StackId> path;
        for (; stack != 0; stack = callerOf(stack)) {
            path.push_back(stack);
        }
        return {path.rbegin(), path.rend()};
    }

    StackTable withoutIndexes() const {
        StackTable copy;
        copy.locations_ = locations_;
        copy.stacks_ = stacks_;
        return copy;
    }

private:
    std::vector<Location> locations_{Location{}};
    std::vector<Stack> stacks_{Stack{}};
    std::map<decltype(Location{}.key()), LocationId> locationIndex_{{Location{}.key(), LocationId()}};
    std::unordered_map<std::uint64_t, StackId> stackIndex_{{0, StackId()}};
};

}  // namespace slicescope
