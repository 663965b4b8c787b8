#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Finds the CUDA driver and CUPTI. Each library is asked for its version in a child process, since
// a CUPTI that does not fit the driver may crash. Root passes over what it cannot trust.
namespace slicescope {

struct CudaLibrary {
    std::string path;
    /// What cuDriverGetVersion or cuptiGetVersion gives.
    int version = 0;
};

std::optional<CudaLibrary> findDriver();
/// Says what findDriver() looks for, and where.
std::string explainMissingDriver();

/// Throws Error if the user's own choice will not do. With no driver to try it on, gives nothing.
std::optional<CudaLibrary> checkNamedCupti(const std::filesystem::path& named,
                                           const std::optional<CudaLibrary>& driver);
/// The CUDA release, such as "12.6", of what cuptiGetVersion gives.
std::string cuptiRelease(int version);
/// Shell patterns for the folders that may hold a libcupti, the preferred ones first.
std::vector<std::string> cuptiFolders();
/// The newest CUPTI of the driver's major version or an older one.
std::optional<CudaLibrary> findCupti(const CudaLibrary& driver, const std::vector<std::string>& folders);
std::string explainMissingCupti(const CudaLibrary& driver, const std::vector<std::string>& folders);

}  // namespace slicescope
