#pragma once

#include <memory>

#include "collector/agent/hooks/wrappers.h"

namespace slicescope::agent::hooks {

/// While it lives, the program's threads wait before each call that hooks know, for two seconds at most. It
/// first lets the calls that are under way end. Where hooks cannot be put in, it holds nobody.
class CallGate {
public:
    explicit CallGate(const Driver& driver);
    CallGate(const CallGate&) = delete;
    CallGate& operator=(const CallGate&) = delete;
    ~CallGate();

private:
    class Keeper;

    OwnCalls own_;
    std::shared_ptr<Keeper> keeper_;
};

}  // namespace slicescope::agent::hooks
