#pragma once

#include <dlfcn.h>

namespace slicescope::agent {

/// Becomes a pointer to whichever function it initialises; null if the library lacks it.
class Symbol {
public:
    Symbol(void* library, const char* name) : address_(dlsym(library, name)) {}

    template <class Function>
    operator Function*() const {
        return reinterpret_cast<Function*>(address_);
    }

private:
    void* address_;
};

}  // namespace slicescope::agent
