#include "collector/probe/driver.h"

#include <dlfcn.h>

#include "collector/base/error.h"

namespace slicescope::probe {
namespace {

void* openDriver(const std::string& name) {
    void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        throw Error(std::string("cannot load the CUDA driver: ") + dlerror() +
                    ". Install NVIDIA's driver, or add its folder to LD_LIBRARY_PATH.");
    }
    return library;
}

}  // namespace

Driver::Driver(const std::string& name) : library_(openDriver(name)) {}

Driver::Entry Driver::require(const char* name, const char* olderName) const {
    void* const address = dlsym(library_, name);
    if (address == nullptr && olderName != nullptr) {
        return require(olderName);
    }
    if (address == nullptr) {
        throw Error(std::string("the CUDA driver lacks ") + name + ". Install one for CUDA 10.2 or newer.");
    }
    return {address};
}

std::string Driver::explain(CUresult result) const {
    const char* text = nullptr;
    const std::string number = "CUDA error " + std::to_string(result);
    const bool isKnown = getErrorString_(result, &text) == CUDA_SUCCESS && text != nullptr;
    return isKnown ? text + (" (" + number + ")") : number;
}

}  // namespace slicescope::probe
