#pragma once

#include <vector>

namespace slicescope {

/// The element at `index`, for a table by ids that become known one by one.
template <class Element>
Element& grownTo(std::vector<Element>& table, std::size_t index) {
    if (index >= table.size()) {
        table.resize(index + 1);
    }
    return table[index];
}

}  // namespace slicescope
