#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace slicescope {

/// As Launch::name has it. A symbol that cannot be demangled stays as it is.
inline std::string demangle(const std::string& symbol) {
    // The demangler would take a C function called `f` for the type `float`.
    if (!symbol.starts_with("_Z")) {
        return symbol;
    }
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? name.get() : symbol;
}

}  // namespace slicescope
