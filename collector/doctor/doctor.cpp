#include "collector/base/error.h"
#include "collector/doctor/check.h"
#include "collector/doctor/cuda_checks.h"
#include "collector/platform/agent_file.h"
#include "collector/platform/tegra_rights.h"

namespace slicescope {
namespace {

using enum Check::Status;

void lookForCupti(const std::filesystem::path& named, CudaFindings& found) {
    found.isCuptiNamed = !named.empty();
    if (found.isCuptiNamed) {
        try {
            found.cupti = checkNamedCupti(named, found.driver);
        } catch (const Error& error) {
            found.whyNoCupti = error.what();
        }
    } else if (found.driver) {
        const std::vector<std::string> folders = cuptiFolders();
        found.cupti = findCupti(*found.driver, folders);
        found.whyNoCupti = found.cupti ? "" : explainMissingCupti(*found.driver, folders);
    }
}

CudaFindings examineCuda(const std::filesystem::path& cupti) {
    CudaFindings found{"", geteuid(), findDriver()};
    lookForCupti(cupti, found);
    if (!found.driver) {
        found.whyNoDriver = explainMissingDriver();
        return found;
    }
    found.driverTrial = tryDriver(found.driver->path);
    if (found.cupti && found.driverTrial.start.succeeded() && !found.driverTrial.gpus.empty() &&
        !whyCannotProfileOnTegra(found.driver->version, found.root)) {
        found.cuptiTrial = tryCupti(found.driver->path, found.cupti->path);
    }
    return found;
}

Check checkAgent() {
    const Check check{"agent", "Agent"};
    try {
        return check.with(Ok, agentBesideExecutable());
    } catch (const Error& error) {
        return check.withMessage(Unavailable, error.what());
    }
}

}  // namespace

std::vector<Check> examineMachine(const std::filesystem::path& cupti) {
    const CudaFindings found = examineCuda(cupti);
    const std::string& root = found.root;
    return {checkPlatform(root),
            checkDriver(found),
            checkGpus(found),
            checkCupti(found),
            checkAgent(),
            checkPrivileges(found),
            checkPtrace(root),
            checkSwitchRecords(found),
            checkMemoryCounters(found),
            checkPageFaults(tryPageFaultSampling(), root),
            checkSamplers(tryNvml(), root)};
}

bool canRecord(const std::vector<Check>& checks) {
    const std::initializer_list<std::string_view> needed{"driver", "gpus", "cupti", "agent", "privileges"};
    return std::ranges::none_of(checks, [&](const Check& check) {
        return check.status == Unavailable && std::ranges::count(needed, check.id) > 0;
    });
}

}  // namespace slicescope
