#include "collector/probe/device.h"

#include <cstring>

#include "collector/base/error.h"

namespace slicescope::probe {

Device::Device(const std::string& driver, int ordinal) : driver_(driver), ordinal_(ordinal) {
    findDevice();
    createContext();
}

void Device::check(CUresult result, const char* action, const char* remedy) const {
    if (result != CUDA_SUCCESS) {
        throw Error(std::string("cannot ") + action + " on GPU " + std::to_string(ordinal_) + ": " +
                    driver_.explain(result) + ". " + remedy);
    }
}

int Device::attribute(CUdevice_attribute which) const {
    int value = 0;
    return driver_.getAttribute(&value, which, device_) == CUDA_SUCCESS ? value : 0;
}

void Device::findDevice() {
    int count = 0;
    CUresult result = driver_.init(0);
    if (result == CUDA_SUCCESS) {
        result = driver_.countDevices(&count);
    }
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE) {
        throw Error("cannot start the CUDA driver: " + driver_.explain(result) + ". " + kCheckDriver);
    }
    if (count == 0) {
        throw Error(
            "there is no GPU to probe: the CUDA driver sees none. Check CUDA_VISIBLE_DEVICES, and that you "
            "may open the GPU's device nodes.");
    }
    if (ordinal_ < 0 || ordinal_ >= count) {
        throw Error("there is no GPU " + std::to_string(ordinal_) + ": the CUDA driver sees " +
                    std::to_string(count) + ". Give --device 0" +
                    (count > 1 ? " to " + std::to_string(count - 1) : "") + ".");
    }
    check(driver_.getDevice(&device_, ordinal_), "get a handle");
}

DeviceDescription Device::describe() const {
    constexpr int kWarpSize = 32;
    DeviceDescription device{
        .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
        .computeMajor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        .computeMinor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .smCount = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .maxWarpsPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / kWarpSize,
        .maxBlocksPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .registersPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .sharedBytesPerSm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .copyEngines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
    };
    driver_.getName(device.name.data(), static_cast<int>(device.name.size()) - 1, device_);
    driver_.getVersion(&device.driverVersion);
    if (std::size_t bytes = 0; driver_.getMemory(&bytes, device_) == CUDA_SUCCESS) {
        device.memoryBytes = static_cast<std::int64_t>(bytes);
    }
    if (CUuuid uuid{}; driver_.getUuid(&uuid, device_) == CUDA_SUCCESS) {
        std::memcpy(device.uuid.data(), uuid.bytes, device.uuid.size());
    }
    return device;
}

void Device::createContext() const {
    CUcontext context = nullptr;
    const CUresult result = driver_.retainContext(&context, device_);
    // Asked only after a failure, since MPS admits many processes to an exclusive GPU.
    if (const int mode = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
        result != CUDA_SUCCESS && mode != CU_COMPUTEMODE_DEFAULT) {
        throw Error("GPU " + std::to_string(ordinal_) +
                    " does not admit another process: its compute mode is " +
                    (mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited" : "exclusive") +
                    ". Choose another with --device, or have the mode set with nvidia-smi -c DEFAULT.");
    }
    check(result, "create a context", result == CUDA_ERROR_OUT_OF_MEMORY ? kFreeMemory : kCheckDriver);
    check(driver_.setContext(context), "use the context");
}

CUfunction Device::loadKernel(const char* ptx, const char* name) const {
    constexpr const char* kRemedy =
        "It needs a Maxwell GPU or newer, and the driver's PTX compiler, libnvidia-ptxjitcompiler.";
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    check(driver_.loadModule(&module, ptx), "load the kernel", kRemedy);
    check(driver_.getFunction(&kernel, module, name), "load the kernel", kRemedy);
    return kernel;
}

}  // namespace slicescope::probe
