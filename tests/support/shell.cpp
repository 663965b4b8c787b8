#include "tests/support/shell.h"

#include <sys/wait.h>

#include <cstdlib>

#include "tests/support/files.h"

namespace slicescope::test {

Outcome runShell(const std::string& command) {
    const TempDir folder;
    const std::string redirected =
        "(" + command + "\n) </dev/null >" + shellWord(folder / "out") + " 2>" + shellWord(folder / "err");
    const int status = std::system(redirected.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), readFile(folder / "out"),
            readFile(folder / "err")};
}

std::string shellWord(const std::string& text) {
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + "'";
}

}  // namespace slicescope::test
