#pragma once

#include <stdexcept>

#include "tests/support/files.h"
#include "tests/support/shell.h"

namespace slicescope::test {

/// A locale with a decimal comma, compiled on the spot because few machines have it installed.
class FrenchLocale {
public:
    static constexpr const char* kName = "fr_FR.UTF-8";

    FrenchLocale() {
        const Outcome made = runShell("localedef -i fr_FR -f UTF-8 " + shellWord(folder_ / kName) +
                                      " && env " + variables() + " printf %.1f 1");
        if (made.out != "1,0") {
            throw std::runtime_error("cannot make a French locale; install the package locales: " + made.err);
        }
    }

    const std::filesystem::path& folder() const { return folder_.path(); }
    /// For a shell.
    std::string variables() const { return "LOCPATH=" + shellWord(folder()) + " LC_ALL=" + kName; }

private:
    TempDir folder_;
};

}  // namespace slicescope::test
