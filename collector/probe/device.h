#pragma once

#include "collector/probe/driver.h"
#include "collector/probe/observation.h"

namespace slicescope::probe {

inline constexpr const char* kCheckDriver =
    "Check that other CUDA programs run, and look for errors in dmesg.";
inline constexpr const char* kFreeMemory = "Stop a program that holds its memory, and try again.";

/// A GPU whose context is current. It frees nothing, since the process ends with it. Failures throw Error.
class Device {
public:
    Device(const std::string& driver, int ordinal);

    const Driver& driver() const { return driver_; }
    void check(CUresult result, const char* action, const char* remedy = kCheckDriver) const;
    /// 0 if the driver does not know it.
    int attribute(CUdevice_attribute which) const;
    DeviceDescription describe() const;
    CUfunction loadKernel(const char* ptx, const char* name) const;

private:
    void findDevice();
    void createContext() const;

    Driver driver_;
    int ordinal_;
    CUdevice device_ = 0;
};

}  // namespace slicescope::probe
