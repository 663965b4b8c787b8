#include <thread>

#include "collector/agent/driver.h"

namespace slicescope::agent {
namespace {

using Clock = std::chrono::steady_clock;

struct Functions {
    void* library;
    decltype(&cuDeviceGet) getDevice = Symbol(library, "cuDeviceGet");
    decltype(&cuDevicePrimaryCtxGetState) getState = Symbol(library, "cuDevicePrimaryCtxGetState");
    decltype(&cuDevicePrimaryCtxRetain) retain = Symbol(library, "cuDevicePrimaryCtxRetain");
    decltype(&cuDevicePrimaryCtxRelease) release = Symbol(library, "cuDevicePrimaryCtxRelease_v2");
    decltype(&cuCtxSetCurrent) setCurrent = Symbol(library, "cuCtxSetCurrent");
    decltype(&cuThreadExchangeStreamCaptureMode) exchangeCaptureMode =
        Symbol(library, "cuThreadExchangeStreamCaptureMode");
    decltype(&cuEventCreate) createEvent = Symbol(library, "cuEventCreate");
    decltype(&cuEventQuery) queryEvent = Symbol(library, "cuEventQuery");
    decltype(&cuEventDestroy) destroyEvent = Symbol(library, "cuEventDestroy_v2");
    /// The newest of them.
    decltype(&cuCtxRecordEvent) recordAllWork = Symbol(library, "cuCtxRecordEvent");
};

bool endsBy(const Functions& cuda, CUcontext context, Clock::time_point deadline) {
    CUevent event = nullptr;
    if (cuda.setCurrent(context) != CUDA_SUCCESS ||
        cuda.createEvent(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
        return true;
    }
    bool isRunning = cuda.recordAllWork(context, event) == CUDA_SUCCESS;
    while (isRunning && Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        isRunning = cuda.queryEvent(event) == CUDA_ERROR_NOT_READY;
    }
    cuda.destroyEvent(event);
    return !isRunning;
}

}  // namespace

bool gpuWorkEndsWithin(const Driver& driver, std::chrono::milliseconds timeout) {
    const Functions cuda{driver.library()};
    if (cuda.recordAllWork == nullptr) {
        return true;
    }
    // Otherwise our queries would also spoil a capture that begins while we wait.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.exchangeCaptureMode(&mode);
    const Clock::time_point deadline = Clock::now() + timeout;
    bool ends = true;
    CUdevice device = 0;
    for (int ordinal = 0; ends && cuda.getDevice(&device, ordinal) == CUDA_SUCCESS; ++ordinal) {
        unsigned flags = 0;
        int isActive = 0;
        CUcontext context = nullptr;
        if (cuda.getState(device, &flags, &isActive) == CUDA_SUCCESS && isActive != 0 &&
            cuda.retain(&context, device) == CUDA_SUCCESS) {
            ends = endsBy(cuda, context, deadline);
            cuda.setCurrent(nullptr);
            cuda.release(device);
        }
    }
    return ends;
}

}  // namespace slicescope::agent
