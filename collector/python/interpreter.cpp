#include "collector/python/interpreter.h"

#include <algorithm>
#include <array>
#include <string>

#include "collector/base/error.h"

namespace slicescope::python {
namespace {

constexpr std::array<Layout, 9> kLayouts{{
    {6, 0, 0, 8, 8, 152, 24, 24, 32, 120, 0, 96, 104, 36, 112, 0},
    {7, 24, 0, 8, 8, 176, 24, 24, 32, 104, 0, 96, 104, 36, 112, 0},
    {8, 32, 0, 8, 8, 176, 24, 24, 32, 104, 0, 104, 112, 40, 120, 0},
    {9, 32, 0, 8, 8, 176, 24, 24, 32, 104, 0, 104, 112, 40, 120, 0},
    {10, 32, 0, 8, 8, 176, 24, 24, 32, 96, 0, 104, 112, 40, 120, 0},
    {11, 40, 0, 16, 8, 152, 56, 48, 32, 56, 0, 112, 128, 72, 136, 184},
    {12, 40, 0, 72, 8, 136, 56, 8, 0, 56, 70, 112, 128, 68, 136, 192},
    {13, 0, 0, 0, 0, 0, 0, 8, 0, 56, 70, 112, 128, 68, 136, 200},
    {14, 0, 0, 0, 0, 0, 0, 8, 0, 56, 74, 112, 128, 68, 136, 208},
}};

[[noreturn]] void refuse(const std::string& what) {
    throw Error("its interpreter is " + what + ". Slicescope reads the usual builds of CPython 3.6 to 3.14.");
}

/// Before 3.11 no variable has the version, but each one added an exported name.
int minorOf(const FindSymbol& find, const ReadMemory& read) {
    if (std::uint32_t version = 0; read(find("Py_Version").address, &version, sizeof version)) {
        const int minor = static_cast<int>(version >> 16U & 0xFFU);
        if (version >> 24U != 3 || minor > kLayouts.back().minor) {
            refuse("Python " + std::to_string(version >> 24U) + "." + std::to_string(minor));
        }
        return minor;
    }
    int minor = 10;
    for (const char* added : {"PyIter_Send", "PyFrame_GetCode", "PyCode_NewWithPosOnlyArgs", "_PyRuntime",
                              "_PyEval_EvalFrameDefault"}) {
        if (find(added).address != 0) {
            return minor;
        }
        --minor;
    }
    refuse("older than Python 3.6");
}

/// From 3.13 on, _PyRuntime opens with a table of the offsets that may move within a minor version.
void takeDebugOffsets(Layout& layout, Address runtime, const ReadMemory& read) {
    std::array<Address, 32> table{};
    if (!read(runtime, table.data(), sizeof table) ||
        std::string_view(reinterpret_cast<const char*>(table.data()), 8) != "xdebugpy") {
        refuse("a build without CPython's table of offsets");
    }
    if (table[2] != 0) {
        refuse("a free-threaded build");
    }
    const std::size_t thread = layout.minor == 13 ? 21 : 24;
    layout.interpreters = table[5];
    layout.nextInterpreter = table[8];
    layout.threads = table[9];
    layout.nextThread = table.at(thread);
    layout.frame = table.at(thread + 2);
    layout.pthread = table.at(thread + 3);
}

}  // namespace

std::optional<Interpreter> findInterpreter(const FindSymbol& find, const ReadMemory& read) {
    const Address codeType = find("PyCode_Type").address;
    if (codeType == 0) {
        return std::nullopt;
    }
    const auto* const layout = std::ranges::find(kLayouts, minorOf(find, read), &Layout::minor);
    if (layout == kLayouts.end()) {
        refuse("of no known version");
    }
    Interpreter interpreter{*layout, codeType, find("_PyRuntime"), find("_PyThreadState_Current").address,
                            find("_PyEval_EvalFrameDefault")};
    if (layout->minor >= 13) {
        takeDebugOffsets(interpreter.layout, interpreter.runtime.address, read);
    }
    constexpr Address kTypeName = 24;
    Address name = 0;
    std::array<char, 5> text{};
    if (!read(codeType + kTypeName, &name, sizeof name) || !read(name, text.data(), text.size()) ||
        text != std::to_array("code")) {
        refuse("a build whose objects have other headers, as for debugging");
    }
    return interpreter;
}

}  // namespace slicescope::python
