#pragma once

#include <string>

namespace slicescope {

struct DoctorArguments {
    std::string format = "text";
    std::string cupti;
    bool speaksProtocol = false;
};

int runDoctor(const DoctorArguments& arguments);

}  // namespace slicescope
