#pragma once

#include <cupti.h>

#include <chrono>
#include <cstdint>
#include <vector>

// What passes between the stand-in program, driver and CUPTI, in place of NVIDIA's private interfaces.
namespace slicescope::stand_in {

inline constexpr std::uint32_t kContext = 1;
inline constexpr std::uint32_t kNullStream = 7;
inline constexpr std::uint32_t kOwnStream = 13;
inline constexpr int kOwnStreamPriority = -2;
inline constexpr std::uint32_t kChannel = 5;

inline constexpr std::uint8_t kFirstUuidByte = 0xA0;

/// The GPU's own clock, which is neither the wall clock nor the monotonic one.
inline std::uint64_t gpuTime() {
    constexpr std::chrono::hours kLead(1000);
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch() + kLead).count();
}

/// One API call, and what it makes the GPU do.
struct Operation {
    enum class Effect {
        None,
        CreateContext,
        CreateStream,
        Kernels,
        Copy,
        PeerCopy,
        Memset,
        Sync,
        CountMemory,
        /// Captures the node `bytes`, or with `graphNodes`, copies that many to the ones that a launch runs.
        MakeNodes
    };

    CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_RUNTIME_API;
    CUpti_CallbackId function = 0;
    Effect effect = Effect::None;
    const char* kernelName = nullptr;
    /// More than 0 for a graph.
    int graphNodes = 0;
    /// How long the kernel runs on after the call.
    std::int64_t nanoseconds = 0;
    std::uint64_t bytes = 0;
    std::uint32_t device = 0;
    /// What a callback is shown of a driver function's arguments.
    const void* parameters = nullptr;
    /// The driver's function that a runtime's call leads to, if a test needs it.
    CUpti_CallbackId inDriver = 0;
    /// For CountMemory.
    const CUpti_ActivityUnifiedMemoryCounter3* counter = nullptr;
};

/// Each device has one context.
inline CUcontext contextOf(std::uint32_t device) {
    return reinterpret_cast<CUcontext>(std::uintptr_t{kContext + device});
}
inline std::uint32_t deviceOf(CUcontext context) {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(context)) - kContext;
}

/// A stand-in for a CUfunction or, if `isKernel`, for a CUkernel.
struct KernelHandle {
    const char* name = nullptr;
    bool isKernel = false;
    std::vector<std::size_t> parameterSizes;
    std::int64_t nanoseconds = 0;
    /// The runtime tells CUPTI of its own launches.
    bool isRuntimes = false;
};

using Observer = void (*)(const Operation& operation);

extern "C" {
void standInObserve(Observer observer);
void standInPerform(const Operation& operation);
/// How many have a context, from device 0 on.
std::uint32_t standInUsedDevices();
/// One that never ends.
void standInStartResidentKernel();
bool standInHasResidentKernel();
bool standInIsInitialized();
/// How many graphs have been destroyed.
int standInGraphChanges();
/// Launches a KernelHandle. Managed memory goes to the GPU, so that the CPU's next access faults.
void standInLaunch(const cuLaunchKernel_params& launch);
/// Until when the default stream has work, on the GPU's clock.
std::int64_t* standInBusyUntil();
bool standInIsProbe(CUfunction function);
/// Whether it has been launched, after which the stream keeps to its round robin alone.
bool standInRunsProbe();
CUresult standInRunProbe(unsigned blocks, void** parameters);
/// Plays the probe's faults.
CUresult standInAwait(std::int64_t time);
/// From then on, using an earlier event aborts.
void standInDestroyEvents();
/// Those that have been made and not destroyed.
int standInLiveEvents();
/// The program says that it has written to managed memory, which a real driver learns from the faults.
void standInNoteWrite(const void* address, std::size_t bytes);
}

}  // namespace slicescope::stand_in
