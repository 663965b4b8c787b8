#include "collector/agent/cupti.h"

#include <link.h>

#include <cstdlib>
#include <string_view>

#include "collector/agent/failure.h"
#include "collector/wire/environment.h"

namespace slicescope::agent {
namespace {

const char* findLoadedCupti() {
    const char* found = nullptr;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* result) {
            std::string_view name = library->dlpi_name;
            name.remove_prefix(name.rfind('/') + 1);
            // Some Python wheels add a hash to the names of the libraries that they bundle.
            if (!name.starts_with("libcupti.so") && !name.starts_with("libcupti-")) {
                return 0;
            }
            *static_cast<const char**>(result) = library->dlpi_name;
            return 1;
        },
        static_cast<void*>(&found));
    return found;
}

/// Goes by the file's name, since asking a CUPTI that cannot start for its version may crash.
void checkFits(const std::string& path, int driverVersion) {
    constexpr std::string_view kBeforeVersion = ".so.";
    // Toolkits also name their copy by year, as libcupti.so.2025.3.1.
    constexpr int kFirstYear = 2000;
    const std::size_t suffix = path.rfind(kBeforeVersion);
    const int major = suffix != std::string::npos ? std::atoi(&path[suffix + kBeforeVersion.size()]) : 0;
    if (major > driverVersion / 1000 && major < kFirstYear) {
        throw Failure(Failure::Kind::Cupti, path + " is too new for this driver, which is of CUDA " +
                                                std::to_string(driverVersion / 1000) +
                                                ". Update the driver, or name an older copy with --cupti.");
    }
}

void* openCupti(int driverVersion) {
    for (const char* path :
         std::initializer_list<const char*>{secure_getenv(wire::kCuptiVariable), findLoadedCupti(),
                                            secure_getenv(wire::kFallbackCuptiVariable)}) {
        if (path == nullptr || *path == '\0') {
            continue;
        }
        checkFits(path, driverVersion);
        if (void* const library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)) {
            return library;
        }
        throw Failure(Failure::Kind::Cupti,
                      std::string("cannot load CUPTI: ") + dlerror() + ". Name another copy with --cupti.");
    }
    throw Failure(Failure::Kind::NoCupti, "it has loaded no libcupti");
}

const char* remedyFor(CUptiResult result) {
    switch (result) {
        case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
            return "The program lacks the right to be profiled; on a Jetson before CUDA 13 only root has it. "
                   "Run `sudo slicescope record`.";
        case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
            return "Another profiler or debugger holds CUPTI in this process. Run the program without it.";
        default:
            return "This CUPTI may not fit the driver or the GPU: name another copy with --cupti. On a "
                   "Jetson, "
                   "try as root.";
    }
}

}  // namespace

Cupti::Cupti(int driverVersion) : library_(openCupti(driverVersion)) {
    const decltype(&cuptiGetVersion) getVersion = required("cuptiGetVersion");
    check(getVersion(&version_), "cuptiGetVersion");
}

Symbol Cupti::required(const char* name) const {
    if (dlsym(library_, name) == nullptr) {
        throw Failure(Failure::Kind::Cupti,
                      path() + " lacks " + name + ". Name the libcupti of CUDA 10.2 or newer with --cupti.");
    }
    return {library_, name};
}

std::string Cupti::path() const {
    link_map* entry = nullptr;
    return dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "libcupti";
}

std::string Cupti::explain(CUptiResult result, const char* function) const {
    const char* name = nullptr;
    getResultString(result, &name);
    return std::string(function) + " in " + path() + " failed with " + (name != nullptr ? name : "error") +
           " (" + std::to_string(result) + "). " + remedyFor(result);
}

void Cupti::check(CUptiResult result, const char* function) const {
    if (result != CUPTI_SUCCESS) {
        throw Failure(Failure::Kind::Cupti, explain(result, function));
    }
}

}  // namespace slicescope::agent
