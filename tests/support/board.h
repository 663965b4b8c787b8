#pragma once

#include <sys/types.h>

#include "tests/support/files.h"

namespace slicescope::test {

/// A real sshd on loopback, with a home folder, keys and a configuration of its own, and with the stand-ins
/// for CUDA and sudo. The host `board` lets anyone in; `locked` is unknown and its key has a passphrase.
class Board {
public:
    static constexpr const char* kPassphrase = "open sesame";
    static constexpr const char* kSudoPassword = "let me in";

    Board();
    Board(const Board&) = delete;
    Board& operator=(const Board&) = delete;
    ~Board();

    std::filesystem::path home() const { return folder_ / "home"; }
    /// First on the board's PATH.
    std::filesystem::path programs() const { return folder_ / "home/bin"; }
    /// For the client's PATH: it holds an `ssh` that reads our configuration.
    std::filesystem::path clientPrograms() const { return folder_ / "client"; }
    /// For SLICESCOPE_BUNDLES: it holds one that leads to this build.
    std::filesystem::path bundles() const { return folder_ / "bundles"; }
    /// Of the client's latest ssh.
    pid_t sshPid() const;
    std::size_t waitingJobs() const;

private:
    bool listenOn(int port);

    TempDir folder_;
    pid_t server_ = 0;
};

void writeScript(const std::filesystem::path& path, const std::string& body);

}  // namespace slicescope::test
