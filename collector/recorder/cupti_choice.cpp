#include "collector/recorder/cupti_choice.h"

#include "collector/platform/cuda_search.h"

namespace slicescope {

CuptiChoice chooseCupti(const std::filesystem::path& named) {
    const std::optional<CudaLibrary> driver = findDriver();
    CuptiChoice choice{
        driver ? driver->version : 0,
        {{wire::kCuptiVariable, ""}, {wire::kFallbackCuptiVariable, ""}},
        "none could be chosen, as slicescope itself found no driver. Name a copy with --cupti."};
    if (!named.empty()) {
        checkNamedCupti(named, driver);
        choice.environment[wire::kCuptiVariable] = std::filesystem::absolute(named);
    } else if (driver) {
        const std::vector<std::string> folders = cuptiFolders();
        if (const std::optional<CudaLibrary> newest = findCupti(*driver, folders)) {
            choice.environment[wire::kFallbackCuptiVariable] = newest->path;
        }
        choice.whyNoFallback = explainMissingCupti(*driver, folders);
    }
    return choice;
}

}  // namespace slicescope
