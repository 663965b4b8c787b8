#pragma once

#include <set>
#include <string>
#include <string_view>

#include "collector/events/catalog.h"

namespace slicescope {

/// Passes on what the tool that wrote a file said of its own recording, as the problem `source_warning`.
class ToolWarnings {
public:
    ToolWarnings(std::string tool, Catalog& catalog) : tool_(std::move(tool)), catalog_(catalog) {}

    void add(std::string_view warning);
    /// Whether one of them says that records were lost.
    bool tellOfLoss() const { return tellOfLoss_; }

private:
    std::string tool_;
    Catalog& catalog_;
    std::set<std::string> shown_;
    bool tellOfLoss_ = false;
};

}  // namespace slicescope
