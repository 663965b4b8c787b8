#pragma once

#include <cuda.h>

#include <span>

// What the rest of the stand-in driver needs of its device memory. Each returns false for other memory.
namespace slicescope::stand_in {

bool describeOnDevice(CUdeviceptr address, std::span<const CUpointer_attribute> attributes, void** data);
bool freeOnDevice(CUdeviceptr address);
/// As with the end of a context, which leaves pools and mappings alone.
void freePlainOnDevice();

}  // namespace slicescope::stand_in
