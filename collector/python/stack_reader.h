#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/python/frame_walk.h"

namespace slicescope::python {

struct Function {
    std::string name;
    std::string file;
};

struct Frame {
    std::shared_ptr<const Function> function;
    int line = 0;
};

struct ThreadEntry {
    Address state = 0;
    Address pthread = 0;
};

/// Reads one interpreter through memory that may change or vanish meanwhile. For one thread at a time.
class StackReader {
public:
    StackReader(const Interpreter& interpreter, ReadMemory read)
        : interpreter_(interpreter), read_(std::move(read)) {}

    const Interpreter& interpreter() const { return interpreter_; }

    /// Those of all interpreters, as far as the lists could be followed.
    std::vector<ThreadEntry> threads();
    /// The outermost first. It takes a few microseconds, and gives nothing if the frames lead nowhere.
    std::optional<std::vector<Position>> positionsOf(Address threadState);
    /// Nothing if one of them is not in a code object.
    std::optional<std::vector<Frame>> name(const std::vector<Position>& positions) {
        return name(positions, read_);
    }
    /// `readCode` reads the code objects themselves, and nothing that they point to.
    std::optional<std::vector<Frame>> name(const std::vector<Position>& positions,
                                           const ReadMemory& readCode);

private:
    /// What tells a code object from an earlier one at its address.
    struct Identity {
        Address file = 0;
        Address name = 0;
        Address lineTable = 0;
        int firstLine = 0;

        bool operator==(const Identity&) const = default;
    };
    struct Code {
        Identity identity;
        std::shared_ptr<const Function> function;
        std::string lineTable;
    };

    const Code* codeAt(Address address, const ReadMemory& readCode);
    std::optional<std::string> textAt(Address address) const;
    Address wordAt(Address address) const;

    Interpreter interpreter_;
    ReadMemory read_;
    std::unordered_map<Address, Code> codes_;
    /// 3.6 tells it only through the thread that has the GIL.
    Address onlyInterpreter_ = 0;
};

}  // namespace slicescope::python
