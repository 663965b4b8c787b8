#pragma once

#include <cstdint>
#include <functional>
#include <optional>

// Reads CPython's frames by their offsets, without the GIL and without calling into it. The agent uses it on
// its own thread, and the recorder on another process.
namespace slicescope::python {

using Address = std::uint64_t;
/// Returns false if not all of it is mapped.
using ReadMemory = std::function<bool(Address from, void* to, std::size_t bytes)>;

struct Symbol {
    /// 0 if there is none.
    Address address = 0;
    std::uint64_t size = 0;

    bool holds(Address other) const { return other - address < size; }
};
using FindSymbol = std::function<Symbol(const char* name)>;

/// Offsets within the structures of one minor version, from its headers. No field that differs between x86-64
/// and aarch64 comes before any of them.
struct Layout {
    int minor;
    /// In _PyRuntimeState.
    Address interpreters;
    // In PyInterpreterState.
    Address nextInterpreter;
    Address threads;
    // In PyThreadState. In 3.11 and 3.12, `frame` leads to a _PyCFrame.
    Address nextThread;
    Address pthread;
    Address frame;
    // In a frame. Only from 3.12 on does `owner` matter.
    Address previous;
    Address code;
    Address instruction;
    Address owner;
    // In a code object. From 3.11 on, the name is the qualified one, and the bytecode lies within it.
    Address file;
    Address name;
    Address firstLine;
    Address lineTable;
    Address bytecode;
};

struct Interpreter {
    Layout layout;
    Address codeType;
    /// _PyRuntime, which 3.6 lacks.
    Symbol runtime;
    /// Only in 3.6: points to the state of the thread that has the GIL.
    Address currentThread;
    /// The function that runs bytecode.
    Symbol evaluator;
};

/// Nothing if the symbols are not Python's. Throws Error, with the reason, for one that cannot be read.
std::optional<Interpreter> findInterpreter(const FindSymbol& find, const ReadMemory& read);

}  // namespace slicescope::python
