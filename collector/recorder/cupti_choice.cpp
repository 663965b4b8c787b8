#include "collector/recorder/cupti_choice.h"

#include "collector/events/error.h"
#include "collector/system/cuda_search.h"
#include "collector/wire/environment.h"

namespace slicescope {

CuptiChoice chooseCupti(const std::filesystem::path& named) {
    const std::optional<CudaLibrary> driver = findDriver();
    CuptiChoice choice{
        driver.has_value(),
        {{wire::kCuptiVariable, ""}, {wire::kFallbackCuptiVariable, ""}},
        "none could be chosen, as slicescope itself found no driver. Name a copy with --cupti."};
    if (!named.empty()) {
        const std::string path = std::filesystem::absolute(named);
        std::error_code unreadable;
        if (!std::filesystem::is_regular_file(path, unreadable)) {
            throw Error("--cupti " + named.string() + " is not a file. Name a libcupti.so.");
        }
        // Without a driver, a good CUPTI does not answer either.
        if (driver && !probeCupti(path)) {
            throw Error("--cupti " + named.string() +
                        " is not a CUPTI library that loads on this machine. Name a libcupti.so.");
        }
        choice.environment[wire::kCuptiVariable] = path;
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
