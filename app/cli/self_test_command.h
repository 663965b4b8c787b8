#pragma once

#include "app/cli/result_file.h"

namespace slicescope {

struct SelfTestArguments {
    bool managed = false;
    std::string cupti;
    OutputArguments output;
};

/// The name of a report that was given none.
std::string freeSelfTestName();

int runSelfTest(const SelfTestArguments& arguments);

}  // namespace slicescope
