#include "collector/platform/trusted_path.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <array>
#include <sstream>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/base/isolated_call.h"
#include "collector/platform/path_trust.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

struct Listing {
    /// By the name that was asked for.
    std::map<std::string, std::string> paths;
    std::string crash;
};

std::string libraryPath() {
    const char* const folders = std::getenv("LD_LIBRARY_PATH");
    return folders != nullptr ? folders : "";
}

/// Asks the loader itself, as ldd does, which runs none of the libraries' code.
Listing listLoadedWith(const fs::path& object, const std::string& preload, const std::string& folders) {
    // All is prepared before the fork: the child must need no lock that another thread held.
    Dl_info loader{};
    const bool hasLoader = dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) != 0;
    const std::string preloading = "LD_PRELOAD=" + preload;
    const std::string searching = "LD_LIBRARY_PATH=" + folders;
    const std::array<const char*, 4> environment{"LD_TRACE_LOADED_OBJECTS=1", preloading.c_str(),
                                                 searching.c_str(), nullptr};
    const ChildOutput output = outputOfChild([&](int pipe) {
        if (hasLoader && dup2(pipe, STDOUT_FILENO) >= 0) {
            execle(loader.dli_fname, loader.dli_fname, object.c_str(), nullptr, environment.data());
        }
        std::abort();
    });
    Listing listing{{}, output.crash};
    std::istringstream lines(output.text);
    // Each reads "\tNAME => PATH (0xADDRESS)", or "\tPATH (0xADDRESS)" where the two are the same.
    for (std::string line; std::getline(lines, line);) {
        const std::size_t address = line.rfind(" (0x");
        if (address != std::string::npos && !line.starts_with("\tlinux-vdso")) {
            const std::string entry = line.substr(1, address - 1);
            const std::size_t arrow = entry.find(" => ");
            listing.paths[entry.substr(0, arrow)] =
                arrow != std::string::npos ? entry.substr(arrow + 4) : entry;
        }
    }
    return listing;
}

}  // namespace

std::optional<std::string> whyUntrusted(const fs::path& path) {
    return geteuid() == 0 ? walkPath(path).untrustedStep : std::nullopt;
}

std::optional<std::string> whyUntrustedLibrary(const fs::path& library, const std::string& loadedFirst) {
    if (std::optional<std::string> cause = whyUntrusted(library); cause || geteuid() != 0) {
        return cause;
    }
    const Listing listing = listLoadedWith(fs::absolute(library), loadedFirst, libraryPath());
    for (const auto& [name, path] : listing.paths) {
        if (const std::optional<std::string> cause = whyUntrusted(path)) {
            return "it needs " + path + ", and " + *cause;
        }
    }
    return listing.crash.empty() ? std::nullopt : std::optional("listing what it needs " + listing.crash);
}

std::vector<std::string> libraryPathFolders() {
    std::vector<std::string> folders;
    std::istringstream all(libraryPath());
    for (std::string folder; std::getline(all, folder, ':');) {
        folders.push_back(folder);
    }
    return folders;
}

LibrarySearch findTrustedLibrary(const std::string& name) {
    if (geteuid() != 0) {
        return {name};
    }
    LibrarySearch search;
    const auto skip = [&](const std::string& path, const std::string& cause) {
        if (access(path.c_str(), F_OK) == 0) {
            search.skipped.push_back(path + " (" + cause + ")");
        }
    };
    std::string trustedFolders;
    for (const std::string& folder : libraryPathFolders()) {
        const fs::path candidate = fs::path(folder.empty() ? "." : folder) / name;
        if (const std::optional<std::string> cause = whyUntrusted(candidate)) {
            skip(candidate, *cause);
        } else {
            trustedFolders += (trustedFolders.empty() ? "" : ":") + candidate.parent_path().string();
        }
    }

    const std::string found = listLoadedWith(ownExecutable(), name, trustedFolders).paths[name];
    if (const std::optional<std::string> cause = found.empty() ? std::nullopt : whyUntrustedLibrary(found)) {
        skip(found, *cause);
    } else {
        search.name = found;
    }
    return search;
}

std::string trustedDriver() {
    const LibrarySearch search = findTrustedLibrary("libcuda.so.1");
    if (search.name.empty()) {
        throw Error(
            "cannot load the CUDA driver: found no working libcuda.so.1. Install NVIDIA's driver, or add its "
            "folder to LD_LIBRARY_PATH." +
            explainSkipped(search.skipped));
    }
    return search.name;
}

NvmlSearch findTrustedNvml() {
    const LibrarySearch driver = findTrustedLibrary("libcuda.so.1");
    const LibrarySearch nvml = findTrustedLibrary("libnvidia-ml.so.1");
    const auto isRefused = [](const LibrarySearch& search) {
        return search.name.empty() && !search.skipped.empty();
    };
    if (isRefused(nvml)) {
        return {.refused = nvml.skipped.front()};
    }
    if (!nvml.name.empty() && isRefused(driver)) {
        return {.refused = driver.skipped.front()};
    }
    return {driver.name, nvml.name};
}

std::string explainSkipped(const std::vector<std::string>& skipped) {
    std::string list;
    for (const std::string& entry : skipped) {
        list += (list.empty() ? "" : ", ") + entry;
    }
    return list.empty() ? "" : " As root, slicescope passed over " + list + ". " + kUntrustedRemedy;
}

}  // namespace slicescope
