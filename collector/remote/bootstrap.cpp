#include "collector/remote/bootstrap.h"

#include <fcntl.h>
#include <zlib.h>

#include <sstream>

#include "collector/base/child_process.h"
#include "collector/base/error.h"
#include "collector/base/files.h"
#include "collector/base/system_error.h"
#include "collector/platform/path_trust.h"
#include "collector/remote/daemon.h"
#include "collector/remote/packets.h"

namespace slicescope::remote {
namespace {

/// A shell reads ahead, so nothing is sent until it has answered what came before.
class Shell {
public:
    Shell(Ssh& ssh, const std::string& host, const BootstrapHandlers& handlers)
        : ssh_(ssh), host_(host), handlers_(handlers) {}

    /// In braces, so that no part of a script runs if the link drops within it.
    std::string run(const std::string& script, const std::string& action, const std::string& remedy) {
        ssh_.send("{ say() { printf '\\n" + std::string(kLineMark) + "%s\\n' \"$*\"; }; " + script + "; }\n");
        return awaitOutput(action, remedy);
    }

    /// Skips whatever the login scripts print.
    std::string awaitOutput(const std::string& action, const std::string& remedy) {
        while (true) {
            const std::size_t mark = unread_.find(kLineMark);
            if (const std::size_t end = unread_.find('\n', mark); end != std::string::npos) {
                const std::size_t start = mark + kLineMark.size();
                const std::string output = unread_.substr(start, end - start);
                unread_.erase(0, end + 1);
                return output;
            }
            handlers_.checkWanted();
            const std::optional<std::string> bytes = ssh_.exchange();
            if (!bytes) {
                throw Error("cannot " + action + ' ' + host_ + ": " + ssh_.lastWords() + ". " +
                            (ssh_.hasFailedItself() || remedy.empty()
                                 ? "Check that `ssh " + host_ + "` works."
                                 : remedy));
            }
            unread_ += *bytes;
        }
    }

    /// Leaves the bundle's folder in $to. The window opens two links at once, so the first rename wins, and
    /// only a damaged folder is removed.
    void install(const Bundle& bundle) {
        const std::string action = "copy Slicescope to";
        const std::string remedy = "It needs tar, and 10 MB in ~/.cache there.";
        const std::string output =
            run(R"(to="${XDG_CACHE_HOME:-$HOME/.cache}/slicescope/)" + bundle.name + R"("
                if [ ! -x "$to/bin/slicescope" ]; then
                    (umask 022 && mkdir -p "${to%/*}") && part=$(mktemp -d "$to.XXXXXX") && say absent &&
                        head -c )" +
                    std::to_string(bundle.archive.size()) + R"( >"$part/archive" &&
                        tar -xmzf "$part/archive" -C "$part" && [ -d "$part"/slicescope-* ] &&
                        { mv -T "$part"/slicescope-* "$to" 2>/dev/null || [ -x "$to/bin/slicescope" ] ||
                            { rm -rf "$to" && mv "$part"/slicescope-* "$to"; }; }
                    failed=$?
                    rm -rf "$part"
                    [ $failed = 0 ] || exit 1
                fi
                say present)",
                action, remedy);
        if (output == "absent") {
            handlers_.tell("copying Slicescope to " + host_ + ", which is needed only once.");
            ssh_.send(bundle.archive);
            awaitOutput(action, remedy);
        }
    }

    const std::string& unread() const { return unread_; }

private:
    Ssh& ssh_;
    const std::string& host_;
    const BootstrapHandlers& handlers_;
    std::string unread_;
};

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

std::string bootstrap(Ssh& ssh, const std::string& host, const BootstrapHandlers& handlers) {
    Shell shell(ssh, host, handlers);
    std::istringstream output(
        shell.run("part=; say $(uname -sm) $(slicescope --version 2>/dev/null </dev/null)", "reach", ""));
    std::string system;
    std::string architecture;
    std::string installed;
    std::getline(output >> system >> architecture >> std::ws, installed);
    if (system != "Linux" || (architecture != "aarch64" && architecture != "x86_64")) {
        throw Error(host + " runs " + system + " on " + architecture +
                    ". Name a host with Linux on aarch64 or x86_64.");
    }
    std::string program = "slicescope";
    if (const std::optional<Bundle> bundle = findBundle(architecture)) {
        shell.install(*bundle);
        program = R"("$to/bin/slicescope")";
    } else if (installed != "slicescope " SLICESCOPE_VERSION) {
        throw Error(host + " lacks Slicescope " SLICESCOPE_VERSION ", and " +
                    explainMissingBundle(architecture));
    }
    shell.run("exec " + program + ' ' + kServeCommand, "start Slicescope on",
              "It needs glibc 2.27, and a ~/.cache from which programs may run.");
    return shell.unread();
}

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
