#include "tests/doubles/driver_steps.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>

#include "tests/doubles/operation.h"

namespace slicescope::stand_in {
namespace {

using Words = const std::vector<std::string>&;
using Launch = decltype(&cuLaunchKernel);

/// Where the runtime has put its pointer to the launch. Null for a call through the program's imports.
Launch* cachedLaunch = nullptr;
Launch inStaticData = nullptr;
thread_local CUstream stream = nullptr;
std::map<std::string, CUstream> namedStreams;
CUevent event = nullptr;
CUgraph graph = nullptr;
nvtxDomainHandle_t domain = nullptr;
nvtxStringHandle_t registered = nullptr;

void check(CUresult result) {
    if (result != CUDA_SUCCESS) {
        std::abort();
    }
}

void* driverSymbol(const char* name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name); }

/// Takes how to look it up, and where to keep it.
void cacheLaunch(Words words) {
    void* function = driverSymbol("cuLaunchKernel");
    if (words[1] != "symbol") {
        using Find = CUresult (*)(const char*, void**, int, cuuint64_t);
        check(reinterpret_cast<Find>(driverSymbol("cuGetProcAddress"))(
            "cuLaunchKernel", &function, 7000,
            words[1] == "per-thread" ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0));
    }
    cachedLaunch = words[2] == "heap" ? new Launch : &inStaticData;
    *cachedLaunch = reinterpret_cast<Launch>(function);
}

CUfunction kernelOf(Words words) {
    static std::mutex mutex;
    static auto& kernels = *new std::map<std::string, KernelHandle>;
    const std::lock_guard lock(mutex);
    const auto [entry, isNew] = kernels.try_emplace(words[1]);
    auto* function = reinterpret_cast<CUfunction>(&entry->second);
    if (isNew) {
        entry->second.name = entry->first.c_str();
        entry->second.nanoseconds = std::stoll(words[2]) * 1000;
        check(cuModuleGetFunction(&function, reinterpret_cast<CUmodule>(function), entry->second.name));
    }
    return function;
}

/// Takes the name, the microseconds and, if it is not 1, the count.
[[gnu::noinline]] void launchKernels(Words words) {
    CUfunction function = kernelOf(words);
    for (int left = words.size() > 3 ? std::stoi(words[3]) : 1; left > 0; --left) {
        check(cachedLaunch != nullptr
                  ? (*cachedLaunch)(function, 4, 2, 1, 128, 1, 1, 256, stream, nullptr, nullptr)
                  : cuLaunchKernel(function, 4, 2, 1, 128, 1, 1, 256, stream, nullptr, nullptr));
    }
}

void useStream(Words words) {
    if (CUstream& named = namedStreams[words[1]]; named == nullptr) {
        check(cuStreamCreate(&named, CU_STREAM_NON_BLOCKING));
    }
    stream = namedStreams[words[1]];
}

void copyEveryWay(Words /*unused*/) {
    std::vector<char> pageable(1000);
    void* pinned = nullptr;
    CUdeviceptr device = 0;
    check(cuMemHostAlloc(&pinned, 2000, 0));
    check(cuMemAlloc(&device, 4000));
    check(cuMemcpyHtoDAsync(device, pageable.data(), pageable.size(), stream));
    check(cuMemcpyHtoDAsync(device, pinned, 2000, stream));
    check(cuMemcpyHtoDAsync(device, pinned, 0, stream));
    const CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = device,
                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                             .dstHost = pinned,
                             .WidthInBytes = 30,
                             .Height = 10};
    check(cuMemcpy2DAsync(&rows, stream));
    check(cuMemsetD32Async(device, 0, 1000, stream));
    check(cuMemcpyDtoH(pageable.data(), device, 4));
}

/// Whether the cached pointer leads into the driver, and how many events are alive.
void tellTraces(Words /*unused*/) {
    Dl_info found{};
    dladdr(reinterpret_cast<void*>(*cachedLaunch), &found);
    const bool isDrivers = std::string(found.dli_fname).find("libcuda") != std::string::npos;
    std::printf("%s %d\n", isDrivers ? "driver" : "wrapper", standInLiveEvents());
    std::fflush(stdout);
}

void pushRegistered(Words /*unused*/) {
    nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                     .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                     .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    attributes.message.registered = registered;
    nvtxDomainRangePushEx(domain, &attributes);
}

}  // namespace

void performDriverStep(const std::string& step) {
    static const std::map<std::string, void (*)(Words)> kSteps{
        {"cache", cacheLaunch},
        {"device", [](Words words) { check(cuCtxSetCurrent(contextOf(std::stoi(words[1])))); }},
        {"stream", useStream},
        {"launch", launchKernels},
        {"launch-badly",
         [](Words words) { cuLaunchKernel(kernelOf(words), 0, 0, 0, 0, 0, 0, 0, stream, nullptr, nullptr); }},
        {"copies", copyEveryWay},
        {"sync", [](Words) { check(cuStreamSynchronize(stream)); }},
        {"record",
         [](Words) {
             check(cuEventCreate(&event, 0));
             check(cuEventRecord(event, stream));
         }},
        {"wait", [](Words) { check(cuStreamWaitEvent(stream, event, 0)); }},
        {"begin-capture", [](Words) { check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL)); }},
        {"end-capture", [](Words) { check(cuStreamEndCapture(stream, &graph)); }},
        {"graph", [](Words) { check(cuGraphLaunch(reinterpret_cast<CUgraphExec>(graph), stream)); }},
        {"destroy-graph", [](Words) { check(cuGraphDestroy(graph)); }},
        {"tell", tellTraces},
        {"register",
         [](Words words) {
             domain = nvtxDomainCreateA(words[1].c_str());
             registered = nvtxDomainRegisterStringA(domain, words[2].c_str());
         }},
        {"push-registered", pushRegistered},
        {"pop-registered", [](Words) { nvtxDomainRangePop(domain); }},
        {"mark-wide", [](Words) { nvtxMarkW(L"Gr\u00F6\u00DFe"); }},
    };
    std::vector<std::string> words;
    std::istringstream list(step);
    for (std::string word; std::getline(list, word, ':');) {
        words.push_back(word);
    }
    kSteps.at(words.at(0))(words);
}

}  // namespace slicescope::stand_in
