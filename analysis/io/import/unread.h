#pragma once

#include <algorithm>
#include <map>

#include "collector/events/catalog.h"
#include "collector/events/limits.h"

namespace slicescope {

/// Counts what a file holds and we do not read, by the file's own name for it.
class Unread {
public:
    void add(std::string_view name, std::int64_t count = 1) {
        // Several times the kinds of any tool.
        constexpr std::size_t kMostNames = 500;
        name = name.substr(0, std::min<std::size_t>(name.find('\n'), limits::kLongestLabel));
        if (const auto known = counts_.find(name); known != counts_.end()) {
            known->second += count;
        } else if (count > 0) {
            counts_[std::string(counts_.size() < kMostNames ? name : "others")] += count;
        }
    }

    void noteIn(Catalog& catalog) const {
        std::string lines;
        for (const auto& [name, count] : counts_) {
            lines += std::to_string(count) + " " + name + "\n";
        }
        if (!lines.empty()) {
            catalog.setFact(facts::kUnread, lines);
        }
    }

private:
    std::map<std::string, std::int64_t, std::less<>> counts_;
};

}  // namespace slicescope
