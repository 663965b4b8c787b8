#include "collector/agent/cupti/cupti_loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "collector/agent/failure.h"
#include "collector/base/system_error.h"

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

LoadedCupti openLibrary(const std::string& name, const std::string& path) {
    if (void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)) {
        return {library, path};
    }
    throw Failure(Failure::Kind::Cupti,
                  "cannot load " + path + ": " + dlerror() + ". Name another copy with --cupti.");
}

bool leadsTo(const std::string& path, const struct stat& wanted) {
    const OpenFile file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat found {};
    return file && fstat(file.get(), &found) == 0 && found.st_dev == wanted.st_dev &&
           found.st_ino == wanted.st_ino;
}

/// By our number in it: a debugger would take /proc/self for itself, and hang.
std::string procFolder() {
    std::array<char, 32> number{};
    return readlink("/proc/self", number.data(), number.size() - 1) > 0
               ? std::string("/proc/") + number.data()
               : "/proc/self";
}

/// For a container that lacks the file, and a user who may not read it.
LoadedCupti openCopy(const std::string& path, const OpenFile& file, const struct stat& status) {
    // The copies stay open for good: the loader would take a later file of the same name for them.
    static auto& copies = *new std::map<std::pair<dev_t, ino_t>, OpenFile>;
    OpenFile& kept = copies[{status.st_dev, status.st_ino}];
    if (!kept) {
        OpenFile copy(memfd_create("libcupti", MFD_CLOEXEC));
        for (off_t done = 0; done < status.st_size;) {
            if (!copy || sendfile(copy.get(), file.get(), &done, status.st_size - done) <= 0) {
                throw SystemError("cannot copy libcupti into the program");
            }
        }
        kept = std::move(copy);
    }
    return openLibrary(procFolder() + "/fd/" + std::to_string(kept.get()), path);
}

}  // namespace

LoadedCupti loadCupti(const Instructions& instructions, int driverVersion) {
    const char* const own = instructions.namedCupti.empty() ? findLoadedCupti() : nullptr;
    const std::string& offered =
        instructions.namedCupti.empty() ? instructions.fallbackCupti : instructions.namedCupti;
    const std::string path = own != nullptr ? own : offered;
    if (path.empty()) {
        throw Failure(Failure::Kind::NoCupti, "it has loaded no libcupti");
    }
    checkFits(path, driverVersion);
    struct stat status {};
    const bool hasFile = own == nullptr && fstat(instructions.cuptiFile.get(), &status) == 0;
    return hasFile && !leadsTo(path, status) ? openCopy(path, instructions.cuptiFile, status)
                                             : openLibrary(path, path);
}

}  // namespace slicescope::agent
