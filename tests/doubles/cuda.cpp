// A stand-in for libcuda. STAND_IN_DRIVER_VERSION sets the version that it reports, and STAND_IN_DEVICES
// the number of its devices. With STAND_IN_NO_INJECTION it ignores CUDA_INJECTION64_PATH.

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <numeric>

#include "tests/doubles/operation.h"
#include "tests/doubles/settings.h"

using slicescope::stand_in::hasFault;
using slicescope::stand_in::setting;

namespace {

std::atomic<bool> initialized = false;
pid_t initializedIn = 0;
std::atomic<std::uint32_t> usedDevices = 0;
std::atomic<int> graphChanges = 0;
unsigned contextFlags = CU_CTX_SCHED_AUTO;
std::atomic<slicescope::stand_in::Observer> currentObserver = nullptr;

CUresult check(CUdevice device) {
    // CUDA does not survive a fork.
    if (!initialized || initializedIn != getpid()) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    return device >= 0 && device < setting("STAND_IN_DEVICES", 1) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

}  // namespace

void slicescope::stand_in::standInObserve(Observer observer) { currentObserver = observer; }

void slicescope::stand_in::standInPerform(const Operation& operation) {
    if (operation.effect == Operation::Effect::CreateContext) {
        usedDevices = operation.device + 1;
    }
    if (const Observer observer = currentObserver) {
        observer(operation);
    }
}

std::uint32_t slicescope::stand_in::standInUsedDevices() { return usedDevices; }

bool slicescope::stand_in::standInIsInitialized() { return initialized; }

int slicescope::stand_in::standInGraphChanges() { return graphChanges; }

CUresult cuGraphDestroy(CUgraph /*graph*/) {
    ++graphChanges;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
    const char* const injection = std::getenv("CUDA_INJECTION64_PATH");
    if (!initialized && setting("STAND_IN_NO_INJECTION", 0) != 0) {
        // The thread by which a real driver shows that it has started.
        pthread_t handler{};
        pthread_create(
            &handler, nullptr,
            [](void*) -> void* {
                while (true) {
                    pause();
                }
            },
            nullptr);
        pthread_setname_np(handler, "cuda-EvtHandlr");
    } else if (!initialized && injection != nullptr) {
        void* const library = dlopen(injection, RTLD_NOW);
        void* const entry = library != nullptr ? dlsym(library, "InitializeInjection") : nullptr;
        if (entry == nullptr || reinterpret_cast<int (*)()>(entry)() != 1) {
            return CUDA_ERROR_UNKNOWN;
        }
    }
    initializedIn = initialized ? initializedIn : getpid();
    initialized = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* driverVersion) {
    slicescope::stand_in::standInPerform(
        {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion});
    *driverVersion = setting("STAND_IN_DRIVER_VERSION", 13000);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    *device = ordinal;
    return check(ordinal);
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
    std::strncpy(name, "Stand-in GPU", len);
    return check(dev);
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
    std::iota(std::begin(uuid->bytes), std::end(uuid->bytes),
              static_cast<char>(slicescope::stand_in::kFirstUuidByte + dev));
    return check(dev);
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice dev) {
    *bytes = std::size_t{8} << 30;
    return check(dev);
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
    switch (attrib) {
        case CU_DEVICE_ATTRIBUTE_INTEGRATED: *pi = 1; break;
        case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = slicescope::stand_in::kSmCount; break;
        case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *pi = 1536; break;
        case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
            *pi = slicescope::stand_in::isTegra() ? 0 : 1;
            break;
        case CU_DEVICE_ATTRIBUTE_MPS_ENABLED: *pi = 0; break;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED: *pi = setting("STAND_IN_PREEMPTION", 1); break;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
            *pi = hasFault("exclusive") ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
            break;
        default: return CUDA_ERROR_INVALID_VALUE;
    }
    return check(dev);
}

CUresult cuCtxSetFlags(unsigned flags) {
    contextFlags = flags;
    return check(0);
}

CUresult cuCtxGetFlags(unsigned* flags) {
    *flags = contextFlags;
    return check(0);
}
