#include "collector/system/cuda_search.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <set>
#include <sstream>

namespace slicescope {
namespace {

constexpr const char* kDriverName = "libcuda.so.1";
constexpr std::string_view kCuptiName = "libcupti.so";

struct Answer {
    int version = 0;
    std::array<char, PATH_MAX> path{};
};

[[noreturn]] void answerAndExit(const std::string& library, const char* versionFunction, int pipe) {
    constexpr unsigned kPatienceSeconds = 10;
    alarm(kPatienceSeconds);
    const rlimit noCoreFile{0, 0};
    setrlimit(RLIMIT_CORE, &noCoreFile);
    close(STDERR_FILENO);

    void* const handle = dlopen(library.c_str(), RTLD_LAZY);
    void* const function = handle != nullptr ? dlsym(handle, versionFunction) : nullptr;
    Answer answer;
    Dl_info origin{};
    if (function == nullptr || reinterpret_cast<int (*)(int*)>(function)(&answer.version) != 0 ||
        dladdr(function, &origin) == 0 || realpath(origin.dli_fname, answer.path.data()) == nullptr) {
        _exit(1);
    }
    _exit(write(pipe, &answer, sizeof answer) == sizeof answer ? 0 : 1);
}

std::optional<CudaLibrary> probe(const std::string& library, const char* versionFunction) {
    std::array<int, 2> pipe{};
    if (pipe2(pipe.data(), O_CLOEXEC) != 0) {
        return std::nullopt;
    }
    const pid_t child = fork();
    if (child == 0) {
        answerAndExit(library, versionFunction, pipe[1]);
    }
    close(pipe[1]);
    Answer answer;
    auto* const bytes = reinterpret_cast<char*>(&answer);
    std::size_t received = 0;
    for (ssize_t more = 0; (more = read(pipe[0], bytes + received, sizeof answer - received)) > 0;) {
        received += more;
    }
    close(pipe[0]);
    if (child > 0) {
        waitpid(child, nullptr, 0);
    }
    return received == sizeof answer ? std::optional(CudaLibrary{answer.path.data(), answer.version})
                                     : std::nullopt;
}

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::vector<std::string> expand(const std::string& pattern) {
    glob_t matches{};
    glob(pattern.c_str(), GLOB_BRACE, nullptr, &matches);
    std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
    return paths;
}

int majorOfDriver(const CudaLibrary& driver) { return driver.version / 1000; }

/// CUPTI counted its releases 1, 2, 3 until CUDA 13.0, which is 130000.
int majorOfCupti(int version) {
    constexpr int kFirstOfCuda11 = 13;
    constexpr int kFirstOfCuda12 = 19;
    if (version >= 10000) {
        return version / 10000;
    }
    return version >= kFirstOfCuda12 ? 12 : (version >= kFirstOfCuda11 ? 11 : 10);
}

}  // namespace

std::optional<CudaLibrary> findDriver() { return probe(kDriverName, "cuDriverGetVersion"); }

std::string explainMissingDriver() {
    const std::string folders = variable("LD_LIBRARY_PATH");
    return std::string("no NVIDIA driver: looked for a working ") + kDriverName + " in LD_LIBRARY_PATH (" +
           (folders.empty() ? "not set" : folders) +
           "), in the cache that `ldconfig -p` lists, and in the system's library folders. Install the "
           "driver, "
           "or give this container the GPU.";
}

std::optional<CudaLibrary> probeCupti(const std::string& path) { return probe(path, "cuptiGetVersion"); }

std::vector<std::string> cuptiFolders() {
    std::vector<std::string> folders;
    const auto addUnder = [&](const std::string& root, const std::string& below) {
        if (!root.empty()) {
            folders.push_back(root + below);
        }
    };
    std::istringstream libraryPath(variable("LD_LIBRARY_PATH"));
    for (std::string folder; std::getline(libraryPath, folder, ':');) {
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
    std::set<std::filesystem::path> tried;
    for (const std::string& folder : folders) {
        for (const std::string& path : expand(folder + "/" + std::string(kCuptiName) + "*")) {
            std::error_code dangling;
            if (!tried.insert(std::filesystem::canonical(path, dangling)).second) {
                continue;
            }
            const std::optional<CudaLibrary> cupti = probeCupti(path);
            if (cupti && majorOfCupti(cupti->version) <= majorOfDriver(driver) &&
                (!newest || cupti->version > newest->version)) {
                newest = cupti;
            }
        }
    }
    return newest;
}

std::string explainMissingCupti(const CudaLibrary& driver, const std::vector<std::string>& folders) {
    std::string places;
    for (const std::string& folder : folders) {
        places += (places.empty() ? "" : ", ") + folder;
    }
    return "no " + std::string(kCuptiName) + " of CUDA " + std::to_string(majorOfDriver(driver)) +
           " or older is in " + places +
           ". Install the toolkit's CUPTI package, or name a copy with --cupti.";
}

}  // namespace slicescope
