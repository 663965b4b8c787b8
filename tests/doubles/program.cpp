// A CUDA program for the stand-in driver. Its arguments are its script: `init launch=100 sleep=300 exit=3`.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "tests/doubles/driver_steps.h"
#include "tests/doubles/memory_steps.h"
#include "tests/doubles/operation.h"

namespace slicescope::stand_in {
namespace {

using Effect = Operation::Effect;
using Text = const std::string&;

constexpr const char* kKernel = "_Z5scalePfi";
constexpr auto kLaunch = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000;

std::uint32_t device = 0;

void call(CUpti_CallbackId function, Effect effect, std::uint64_t bytes = 0) {
    standInPerform({.function = function, .effect = effect, .bytes = bytes, .device = device});
}

void initialize(Text ordinal) {
    device = ordinal.empty() ? 0 : std::stoi(ordinal);
    if (cuInit(0) != CUDA_SUCCESS) {
        std::abort();
    }
    call(CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, Effect::CreateContext);
    call(CUPTI_RUNTIME_TRACE_CBID_cudaStreamCreateWithPriority_v5050, Effect::CreateStream);
    call(CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, Effect::None);
}

CUevent theEvent() { return reinterpret_cast<CUevent>(&device); }

void recordEvent(Text /*unused*/) {
    const cuEventRecord_params parameters{theEvent(), nullptr};
    standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020,
                    .device = device,
                    .parameters = &parameters,
                    .inDriver = CUPTI_DRIVER_TRACE_CBID_cuEventRecord});
}

void awaitEvent(Text /*unused*/) {
    const cuEventSynchronize_params parameters{theEvent()};
    standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020,
                    .effect = Effect::Sync,
                    .device = device,
                    .parameters = &parameters,
                    .inDriver = CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize});
}

void launch(Text count) {
    static KernelHandle& kernel = *new KernelHandle{.name = kKernel, .isRuntimes = true};
    for (int left = std::stoi(count); left > 0; --left) {
        cuLaunchKernel(reinterpret_cast<CUfunction>(&kernel), 4, 2, 1, 128, 1, 1, 0, nullptr, nullptr,
                       nullptr);
        standInPerform(
            {.function = kLaunch, .effect = Effect::Kernels, .kernelName = kKernel, .device = device});
    }
}

void launchLong(Text milliseconds) {
    standInPerform({.function = kLaunch,
                    .effect = Effect::Kernels,
                    .kernelName = "long",
                    .nanoseconds = std::stoll(milliseconds) * 1'000'000});
}

/// Every name has the same address, as when one module is unloaded and another takes its place.
void launchThroughDriver(Text name) {
    static std::array<char, 64> storage;
    std::snprintf(storage.data(), storage.size(), "%s", name.c_str());
    standInPerform({CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, Effect::Kernels,
                    storage.data()});
}

/// Each kernel, and the range round it, has a long name that no other has had.
void launchUnderNewNames(Text count) {
    static std::uint64_t number = 0;
    // A record points to its name until the agent has read it.
    static std::vector<std::string>& names = *new std::vector<std::string>(1 << 18);
    for (int left = std::stoi(count); left > 0; --left) {
        std::string& name = names[++number % names.size()];
        name = "a_name_that_is_new_each_time_" + std::to_string(number);
        nvtxRangePushA(("the range of " + name).c_str());
        standInPerform({CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, Effect::Kernels,
                        name.c_str()});
        nvtxRangePop();
    }
}

void launchGraph(Text nodes) {
    standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000,
                    .effect = Effect::Kernels,
                    .kernelName = kKernel,
                    .graphNodes = std::stoi(nodes)});
}

/// The child does one step and exits in good order; its failure is the parent's.
void forkAndWait(Text step);

void awaitFile(Text path) {
    while (access(path.c_str(), F_OK) != 0) {
        usleep(10'000);
    }
}

void perform(Text step);

/// Takes steps with commas between them.
void performAll(Text steps) {
    std::istringstream list(steps);
    for (std::string step; std::getline(list, step, ',');) {
        perform(step);
    }
}

/// Repeats them until a file called `stop` exists.
void loop(Text steps) {
    while (access("stop", F_OK) != 0) {
        performAll(steps);
    }
}

/// Takes a count before them.
void repeat(Text countAndSteps) {
    for (int left = std::stoi(countAndSteps); left > 0; --left) {
        performAll(countAndSteps.substr(countAndSteps.find(',') + 1));
    }
}

std::vector<std::thread> threads;

/// Launches at that rate for a second.
void launchSteadily(Text perSecond) {
    constexpr int kBursts = 1000;
    static auto next = std::chrono::steady_clock::now();
    for (int burst = 0; burst < kBursts; ++burst) {
        launch(std::to_string(std::stoi(perSecond) / kBursts));
        std::this_thread::sleep_until(next += std::chrono::microseconds(1'000'000 / kBursts));
    }
}

template <class Function>
Function* cuptiFunction(const char* name) {
    return reinterpret_cast<Function*>(dlsym(dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD), name));
}

/// Like PyTorch's, it goes on to take the buffers when it cannot subscribe.
void startOwnProfiler(Text /*unused*/) {
    CUpti_SubscriberHandle subscriber = nullptr;
    cuptiFunction<decltype(cuptiSubscribe)>("cuptiSubscribe")(
        &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
    cuptiFunction<decltype(cuptiActivityRegisterCallbacks)>("cuptiActivityRegisterCallbacks")(
        [](std::uint8_t** data, std::size_t* bytes, std::size_t*) {
            alignas(8) static std::array<std::uint8_t, 4096> only;
            *data = only.data();
            *bytes = only.size();
        },
        [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {});
}

void perform(Text step) {
    static const std::map<std::string, std::function<void(Text)>> kSteps{
        {"init", initialize},
        {"launch", launch},
        {"launch-long", launchLong},
        {"launch-named", launchThroughDriver},
        {"launch-new", launchUnderNewNames},
        {"graph", launchGraph},
        {"copy",
         [](Text bytes) {
             call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020, Effect::Copy, std::stoull(bytes));
         }},
        {"peer-copy",
         [](Text bytes) {
             call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyPeer_v4000, Effect::PeerCopy, std::stoull(bytes));
         }},
        {"memset",
         [](Text bytes) {
             call(CUPTI_RUNTIME_TRACE_CBID_cudaMemset_v3020, Effect::Memset, std::stoull(bytes));
         }},
        {"record-event", recordEvent},
        {"sync", awaitEvent},
        {"sync-device",
         [](Text) { call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, Effect::Sync); }},
        {"instantiate",
         [](Text nodes) {
             standInPerform({.function = CUPTI_RUNTIME_TRACE_CBID_cudaGraphInstantiate_v12000,
                             .effect = nodes.empty() ? Effect::None : Effect::MakeNodes,
                             .graphNodes = std::atoi(nodes.c_str())});
         }},
        {"capture-node", [](Text node) { call(0, Effect::MakeNodes, std::stoull(node)); }},
        {"blocking", [](Text) { cuCtxSetFlags(CU_CTX_SCHED_BLOCKING_SYNC); }},
        {"push", [](Text name) { nvtxRangePushA(name.c_str()); }},
        {"pop", [](Text) { nvtxRangePop(); }},
        {"mark", [](Text name) { nvtxMarkA(name.c_str()); }},
        {"name-thread", [](Text name) { nvtxNameOsThreadA(getpid(), name.c_str()); }},
        {"load", [](Text library) { dlopen(library.c_str(), RTLD_NOW); }},
        {"sleep", [](Text milliseconds) { usleep(std::stoi(milliseconds) * 1000); }},
        {"touch", [](Text path) { std::fclose(std::fopen(path.c_str(), "w")); }},
        {"await", awaitFile},
        {"loop", loop},
        {"repeat", repeat},
        {"thread", [](Text own) { threads.emplace_back(perform, own); }},
        {"steadily", launchSteadily},
        {"resident", [](Text) { standInStartResidentKernel(); }},
        {"profiler-start",
         [](Text) { call(CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000, Effect::None); }},
        {"profiler-stop", [](Text) { call(CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000, Effect::None); }},
        {"own-profiler", startOwnProfiler},
        {"tell-cupti",
         [](Text) {
             std::puts(cuptiFunction<bool()>("standInIsFinalized")() ? "finalized" : "initialized");
         }},
        {"exec", [](Text own) { execl("/proc/self/exe", "program", "init", own.c_str(), nullptr); }},
        {"fork", forkAndWait},
        {"um", performMemoryStep},
        {"cuda", performDriverStep},
        {"plugin",
         [](Text library) {
             reinterpret_cast<void (*)()>(dlsym(dlopen(library.c_str(), RTLD_NOW), "runPlugin"))();
         }},
        {"exit", [](Text status) { std::exit(std::stoi(status)); }},
        {"_exit", [](Text status) { _exit(std::stoi(status)); }},
        {"raise", [](Text number) { std::raise(std::stoi(number)); }},
    };
    const std::size_t equals = step.find('=');
    kSteps.at(step.substr(0, equals))(equals == std::string::npos ? "" : step.substr(equals + 1));
}

void forkAndWait(Text step) {
    if (fork() == 0) {
        perform(step);
        std::exit(0);
    }
    if (int status = 0; wait(&status) < 0 || status != 0) {
        std::abort();
    }
}

}  // namespace
}  // namespace slicescope::stand_in

int main(int count, char** arguments) {
    // As Qt and Python programs do, so that the agent inside meets the user's locale.
    std::setlocale(LC_ALL, "");
    for (int index = 1; index < count; ++index) {
        slicescope::stand_in::perform(arguments[index]);
    }
    for (std::thread& thread : slicescope::stand_in::threads) {
        thread.join();
    }
}
