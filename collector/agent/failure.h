#pragma once

#include "collector/base/error.h"
#include "collector/wire/messages.h"

namespace slicescope::agent {

/// A reason why this process cannot be recorded, to be passed to the recorder.
class Failure : public Error {
public:
    using Kind = wire::Failure::Kind;

    Failure(Kind kind, const std::string& message) : Error(message), kind_(kind) {}
    Kind kind() const { return kind_; }

private:
    Kind kind_;
};

}  // namespace slicescope::agent
