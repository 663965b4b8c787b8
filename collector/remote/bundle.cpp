#include <fcntl.h>
#include <zlib.h>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/platform/path_trust.h"
#include "collector/remote/bootstrap.h"

namespace slicescope::remote {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderVariable = "SLICESCOPE_BUNDLES";

std::string fileNameFor(const std::string& architecture) {
    return "slicescope-" SLICESCOPE_VERSION "-linux-" + architecture + ".tar.gz";
}

std::vector<fs::path> bundleFolders() {
    if (const char* const chosen = std::getenv(kFolderVariable); chosen != nullptr && chosen[0] != '\0') {
        return {chosen};
    }
    const fs::path prefix = fs::path(ownExecutable()).parent_path().parent_path();
    // Of a package, of a checkout, and beside an unpacked bundle.
    return {prefix / "share/slicescope/bundles", prefix.parent_path() / "dist", prefix.parent_path()};
}

}  // namespace

std::optional<Bundle> findBundle(const std::string& architecture) {
    for (const fs::path& folder : bundleFolders()) {
        const fs::path path = folder / fileNameFor(architecture);
        const WalkedPath walked = walkPath(path);
        if (!walked.end) {
            continue;
        }
        // It may be run as the board's root, and the folder may be /tmp.
        if (walked.untrustedStep) {
            throw Error("will not send " + path.string() + ": " + *walked.untrustedStep +
                        ". Keep it in a folder that only you can change, and name that in " +
                        kFolderVariable + ".");
        }
        const OpenFile file = openFile(walked.end.pinnedPath(), O_RDONLY);
        if (!file) {
            throw SystemError("cannot read " + path.string(), "Make it readable.");
        }
        Bundle bundle;
        bundle.archive = readFile(file);
        const uLong checksum =
            crc32_z(0, reinterpret_cast<const Bytef*>(bundle.archive.data()), bundle.archive.size());
        bundle.name = SLICESCOPE_VERSION "-" + std::to_string(checksum);
        return bundle;
    }
    return std::nullopt;
}

std::string explainMissingBundle(const std::string& architecture) {
    return "there is no " + fileNameFor(architecture) + " to send. Put it into " +
           bundleFolders().front().string() + ", or name its folder in " + kFolderVariable +
           ". In a checkout, `packaging/build-bundle " + architecture + "` builds it.";
}

}  // namespace slicescope::remote
