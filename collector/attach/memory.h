#pragma once

#include <span>
#include <string>
#include <vector>

#include "collector/attach/basics.h"
#include "collector/base/open_file.h"

namespace slicescope::attach {

/// Nothing is mapped there. The target is running, so it may have been a moment ago.
class BadAddress : public Error {
public:
    BadAddress()
        : Error("the tables of its loader cannot be read; start it with `slicescope run -- COMMAND`") {}
};

/// One address space. After an exec or an exit every access throws Vanished, so what was learnt of one
/// program is never applied to the next.
class Memory {
public:
    explicit Memory(pid_t pid);

    void read(Address address, void* destination, std::size_t size) const;
    void write(Address address, std::span<const char> bytes) const;

    template <typename Value>
    Value read(Address address) const {
        Value value{};
        read(address, &value, sizeof value);
        return value;
    }

    template <typename Value>
    std::vector<Value> readArray(Address address, std::size_t count) const {
        std::vector<Value> values(count);
        read(address, values.data(), count * sizeof(Value));
        return values;
    }

    /// Cuts off what exceeds `limit` bytes.
    std::string readText(Address address, std::size_t limit) const;

private:
    OpenFile file_;
};

}  // namespace slicescope::attach
