#pragma once

#include <stdexcept>

namespace slicescope {

/// A failure to show to the user as it is: one line that names the thing, the cause and the remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace slicescope
