#include "tests/doubles/memory_steps.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <map>
#include <sstream>
#include <thread>

#include "tests/doubles/operation.h"

namespace slicescope::stand_in {
namespace {

using Words = const std::vector<std::string>&;

std::map<std::string, CUdeviceptr> buffers;

std::size_t pages(const std::string& count) { return std::stoul(count) * sysconf(_SC_PAGESIZE); }

CUdeviceptr onDevice(const std::string& name) {
    CUdeviceptr address = 0;
    cuMemHostGetDevicePointer(&address, reinterpret_cast<void*>(buffers.at(name)), 0);
    return address;
}

void launch(KernelHandle& kernel, void** parameters, void** extra = nullptr) {
    cuLaunchKernel(reinterpret_cast<CUfunction>(&kernel), 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, extra);
}

/// Twice the same buffer, once by its middle.
void launchPlain(Words words) {
    static KernelHandle kernel{"plain", false, {sizeof(int), sizeof(CUdeviceptr), sizeof(CUdeviceptr)}};
    int number = 7;
    CUdeviceptr start = onDevice(words[1]);
    CUdeviceptr middle = start + 100;
    launch(kernel, std::array<void*, 3>{&number, &start, &middle}.data());
}

struct Arguments {
    std::uint64_t count = 1'000'000;
    CUdeviceptr first = 0;
    CUdeviceptr second = 0;
};

void launchWithStruct(Words words) {
    static KernelHandle kernel{"with_struct", true, {sizeof(Arguments)}};
    Arguments arguments{.first = onDevice(words[1]) + 8, .second = onDevice(words[2])};
    void* parameter = &arguments;
    launch(kernel, &parameter);
}

void launchWithBuffer(Words words) {
    static KernelHandle kernel{"with_buffer"};
    Arguments arguments{.second = onDevice(words[1])};
    std::size_t bytes = sizeof arguments;
    launch(kernel, nullptr,
           std::array<void*, 5>{CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE,
                                &bytes, CU_LAUNCH_PARAM_END}
               .data());
}

void launchGraph(Words /*unused*/) {
    const cuGraphLaunch_params parameters{};
    standInPerform({.domain = CUPTI_CB_DOMAIN_DRIVER_API,
                    .function = CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                    .effect = Operation::Effect::Kernels,
                    .kernelName = "in_graph",
                    .graphNodes = 1,
                    .parameters = &parameters});
}

/// Takes the first page and their number.
void writePages(Words words) {
    char* const start = reinterpret_cast<char*>(buffers.at(words[1])) + pages(words[2]);
    for (std::size_t offset = 0; offset < pages(words[3]); offset += pages("1")) {
        static_cast<volatile char*>(start)[offset + 40] = 1;
    }
    standInNoteWrite(start, pages(words[3]));
}

[[gnu::noinline]] void allocateManaged(Words words) {
    if (cuMemAllocManaged(&buffers[words[1]], pages(words[2]), CU_MEM_ATTACH_GLOBAL) != CUDA_SUCCESS) {
        std::abort();
    }
}

void allocatePinned(Words words) {
    cuMemHostAlloc(reinterpret_cast<void**>(&buffers[words[1]]), pages(words[2]),
                   words[0] == "mapped" ? CU_MEMHOSTALLOC_DEVICEMAP : 0);
}

void registerMemory(Words words) {
    void* const memory =
        mmap(nullptr, pages(words[2]), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    buffers[words[1]] = reinterpret_cast<CUdeviceptr>(memory);
    cuMemHostRegister(memory, pages(words[2]), CU_MEMHOSTREGISTER_DEVICEMAP);
}

std::size_t mebibytes(const std::string& count) { return std::stoul(count) << 20; }

[[gnu::noinline]] void allocateOnDevice(Words words) {
    CUdeviceptr& address = buffers[words[1]];
    if ((words[0] == "pooled" ? cuMemAllocAsync(&address, mebibytes(words[2]), nullptr)
                              : cuMemAlloc(&address, mebibytes(words[2]))) != CUDA_SUCCESS) {
        std::abort();
    }
}

/// Two pieces of that size. Addresses are reserved as on a desktop.
void mapOnDevice(Words words) {
    const std::size_t bytes = mebibytes(words[2]);
    const auto reserved = reinterpret_cast<CUdeviceptr>(
        mmap(nullptr, 4 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    const CUdeviceptr start = buffers[words[1]] = (reserved + bytes) / bytes * bytes;
    const CUmemAllocationProp place{.location = {CU_MEM_LOCATION_TYPE_DEVICE, {0}}};
    std::array<CUmemGenericAllocationHandle, 2> handles{};
    for (std::size_t piece = 0; piece < handles.size(); ++piece) {
        cuMemCreate(&handles[piece], bytes, &place, 0);
        cuMemMap(start + piece * bytes, bytes, 0, handles[piece], 0);
    }
}

void createArray(Words words) {
    const CUDA_ARRAY_DESCRIPTOR described{1024, 128 * std::stoul(words[1]), CU_AD_FORMAT_HALF, 4};
    CUarray array = nullptr;
    cuArrayCreate(&array, &described);
}

void attach(Words words) {
    cuStreamAttachMemAsync(nullptr, buffers.at(words[1]), 0,
                           words[2] == "host" ? CU_MEM_ATTACH_HOST : CU_MEM_ATTACH_SINGLE);
}

CUmemLocation placeNamed(const std::string& name) {
    return {name == "host" ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, {0}};
}

}  // namespace

void performMemoryStep(const std::string& step) {
    static const std::map<std::string, void (*)(Words)> kSteps{
        {"managed", allocateManaged},
        {"mapped", allocatePinned},
        {"pinned", allocatePinned},
        {"register", registerMemory},
        {"free", [](Words words) { cuMemFree(buffers.at(words[1])); }},
        {"device", allocateOnDevice},
        {"pooled", allocateOnDevice},
        {"free-pooled", [](Words words) { cuMemFreeAsync(buffers.at(words[1]), nullptr); }},
        {"map", mapOnDevice},
        {"unmap", [](Words words) { cuMemUnmap(buffers.at(words[1]), mebibytes(words[2])); }},
        {"array", createArray},
        {"reset", [](Words) { cuDevicePrimaryCtxReset(0); }},
        {"attach", attach},
        {"prefetch",
         [](Words words) {
             cuMemPrefetchAsync(buffers.at(words[1]), pages("2"), placeNamed(words[2]), 0, nullptr);
         }},
        {"prefer",
         [](Words words) {
             cuMemAdvise(buffers.at(words[1]), pages("1"), CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
                         placeNamed(words[2]));
         }},
        {"write", writePages},
        {"write-in-thread", [](Words words) { std::thread(writePages, words).join(); }},
        {"launch", launchPlain},
        {"launch-struct", launchWithStruct},
        {"launch-buffer", launchWithBuffer},
        {"launch-graph", launchGraph},
    };
    std::vector<std::string> words;
    std::istringstream list(step);
    for (std::string word; std::getline(list, word, ':');) {
        words.push_back(word);
    }
    kSteps.at(words.at(0))(words);
}

}  // namespace slicescope::stand_in
