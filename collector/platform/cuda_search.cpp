#include "collector/platform/cuda_search.h"

#include <dlfcn.h>

#include <map>
#include <set>

#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/base/isolated_call.h"
#include "collector/platform/trusted_path.h"

namespace slicescope {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDriverName = "libcuda.so.1";
constexpr std::string_view kCuptiName = "libcupti.so";
/// CUPTI counted its releases 1, 2, 3 until CUDA 13.0, which is 130000.
constexpr int kCuptiMajorUnit = 10000;

std::optional<CudaLibrary> probe(const std::string& library, const char* versionFunction,
                                 const std::string& loadedFirst = "") {
    const ChildValues told = valuesFromChild([&](const Tell& tell) {
        if (!loadedFirst.empty()) {
            dlopen(loadedFirst.c_str(), RTLD_LAZY);
        }
        void* const handle = dlopen(library.c_str(), RTLD_LAZY);
        void* const function = handle != nullptr ? dlsym(handle, versionFunction) : nullptr;
        int version = 0;
        Dl_info origin{};
        if (function != nullptr && reinterpret_cast<int (*)(int*)>(function)(&version) == 0 &&
            dladdr(function, &origin) != 0) {
            tell("path", fs::canonical(origin.dli_fname));
            tell("version", std::to_string(version));
        }
    });
    const std::optional<int> version = told.number("version");
    return version ? std::optional(CudaLibrary{told.text("path"), *version}) : std::nullopt;
}

/// CUPTI opens the driver by name. Loading a trusted copy first keeps it from finding another.
std::string driverForCupti() {
    const std::string trusted = findTrustedLibrary(kDriverName).name;
    return trusted.empty() ? kDriverName : trusted;
}

std::optional<CudaLibrary> probeCuptiIfTrusted(const std::string& path, const std::string& driver) {
    return whyUntrustedLibrary(path, driver) ? std::nullopt : probe(path, "cuptiGetVersion", driver);
}

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// Each file once, however many links lead to it. A link that root does not trust hides no other.
std::vector<std::string> cuptiCandidates(const std::vector<std::string>& folders) {
    std::vector<std::string> candidates;
    std::set<std::pair<fs::path, bool>> seen;
    for (const std::string& folder : folders) {
        for (const std::string& path : expand(folder + "/" + std::string(kCuptiName) + "*")) {
            std::error_code dangling;
            if (seen.emplace(fs::canonical(path, dangling), whyUntrusted(path).has_value()).second) {
                candidates.push_back(path);
            }
        }
    }
    return candidates;
}

int majorOfDriver(const CudaLibrary& driver) { return driver.version / 1000; }

int majorOfCupti(int version) {
    constexpr int kFirstOfCuda11 = 13;
    constexpr int kFirstOfCuda12 = 19;
    if (version >= kCuptiMajorUnit) {
        return version / kCuptiMajorUnit;
    }
    return version >= kFirstOfCuda12 ? 12 : (version >= kFirstOfCuda11 ? 11 : 10);
}

}  // namespace

std::optional<CudaLibrary> findDriver() {
    const std::string driver = findTrustedLibrary(kDriverName).name;
    return driver.empty() ? std::nullopt : probe(driver, "cuDriverGetVersion");
}

std::string explainMissingDriver() {
    const std::string folders = variable("LD_LIBRARY_PATH");
    return std::string("no NVIDIA driver: looked for a working ") + kDriverName + " in LD_LIBRARY_PATH (" +
           (folders.empty() ? "not set" : folders) +
           "), in the cache that `ldconfig -p` lists, and in the system's library folders. Install the "
           "driver, or give this container the GPU." +
           explainSkipped(findTrustedLibrary(kDriverName).skipped);
}

std::optional<CudaLibrary> checkNamedCupti(const fs::path& named, const std::optional<CudaLibrary>& driver) {
    const std::string option = "--cupti " + named.string();
    const std::string path = fs::absolute(named);
    std::error_code unreadable;
    if (!fs::is_regular_file(path, unreadable)) {
        throw Error(option + " is not a file. Name a libcupti.so.");
    }
    if (const std::optional<std::string> cause = whyUntrustedLibrary(path, driverForCupti())) {
        throw Error(option + " is not safe for root to load: " + *cause + ". " + kUntrustedRemedy);
    }
    // Without a driver, a good CUPTI does not answer either.
    std::optional<CudaLibrary> cupti = driver ? probeCuptiIfTrusted(path, driverForCupti()) : std::nullopt;
    if (driver && !cupti) {
        throw Error(option + " is not a CUPTI library that loads on this machine. Name a libcupti.so.");
    }
    return cupti;
}

std::string cuptiRelease(int version) {
    static const std::map<int, std::string> counted{
        {12, "10.0 to 10.2"}, {13, "11.0"},         {14, "11.1"}, {15, "11.2 to 11.4"},
        {16, "11.5"},         {17, "11.6 or 11.7"}, {18, "11.8"}, {19, "12.0 or 12.1"},
        {20, "12.2"},         {21, "12.3"},         {22, "12.4"}, {23, "12.5"},
        {24, "12.6"},         {26, "12.8"},         {27, "12.9"}, {28, "12.9"}};
    if (version >= kCuptiMajorUnit) {
        return std::to_string(majorOfCupti(version)) + "." + std::to_string(version % kCuptiMajorUnit / 100);
    }
    return counted.contains(version) ? counted.at(version) : "with API version " + std::to_string(version);
}

std::vector<std::string> cuptiFolders() {
    std::vector<std::string> folders;
    const auto addUnder = [&](const std::string& root, const std::string& below) {
        if (!root.empty()) {
            folders.push_back(root + below);
        }
    };
    for (const std::string& folder : libraryPathFolders()) {
        addUnder(folder, "");
    }
    for (const std::string& toolkit : {variable("CUDA_HOME"), variable("CUDA_PATH"), variable("CONDA_PREFIX"),
                                       std::string("/usr/local/cuda*")}) {
        addUnder(toolkit, "/{lib64,lib,targets/*/lib,extras/CUPTI/lib64}");
    }
    for (const std::string& python : {variable("VIRTUAL_ENV"), variable("CONDA_PREFIX")}) {
        addUnder(python, "/lib/python3*/site-packages/nvidia/*/lib");
    }
    folders.emplace_back("/usr/{lib64,lib/*-linux-gnu}");
    return folders;
}

std::optional<CudaLibrary> findCupti(const CudaLibrary& driver, const std::vector<std::string>& folders) {
    std::optional<CudaLibrary> newest;
    for (const std::string& path : cuptiCandidates(folders)) {
        const std::optional<CudaLibrary> cupti = probeCuptiIfTrusted(path, driver.path);
        if (cupti && majorOfCupti(cupti->version) <= majorOfDriver(driver) &&
            (!newest || cupti->version > newest->version)) {
            newest = cupti;
        }
    }
    return newest;
}

std::string explainMissingCupti(const CudaLibrary& driver, const std::vector<std::string>& folders) {
    std::string places;
    for (const std::string& folder : folders) {
        places += (places.empty() ? "" : ", ") + folder;
    }
    std::vector<std::string> skipped;
    for (const std::string& path : cuptiCandidates(folders)) {
        if (const std::optional<std::string> cause = whyUntrustedLibrary(path, driver.path)) {
            skipped.push_back(path + " (" + *cause + ")");
        }
    }
    return "no " + std::string(kCuptiName) + " of CUDA " + std::to_string(majorOfDriver(driver)) +
           " or older is in " + places +
           ". Install the toolkit's CUPTI package, or name a copy with --cupti." + explainSkipped(skipped);
}

}  // namespace slicescope
