#pragma once

#include <string>

namespace slicescope::test {

struct Outcome {
    /// 128 plus the signal, if one ended it.
    int status = 0;
    std::string out;
    std::string err;
};

Outcome runShell(const std::string& command);

/// One word for the shell, whatever it holds.
std::string shellWord(const std::string& text);

}  // namespace slicescope::test
