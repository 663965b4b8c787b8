#pragma once

#include <string>
#include <string_view>

#include "collector/events/catalog.h"

// Counters and their values, for people and for JSON.
namespace slicescope {

/// Such as `EMC load`, `DLA 0 powered` or `VDD_IN power`. Safe to print.
std::string counterLabel(const Counter& counter);

/// Whether a counter of that name is of a GPU's own memory, which people do not call an EMC.
bool isOfGpuMemory(Quantity quantity, std::string_view name);

/// Takes a value in a Sample's unit: `37%`, `1,300 MHz`, `5.14 W`, `48.5 °C`, `2.10 GiB`.
std::string formatQuantity(Quantity quantity, double value);

struct QuantityStyle {
    /// Such as `gpu_load`.
    std::string_view key;
    /// Whose it is, where a counter has no name.
    std::string_view owner;
    std::string_view noun;
    /// The unit of tables, and how many of a Sample's units make one.
    std::string_view unit;
    double scale = 1;
};

QuantityStyle styleOf(Quantity quantity);

}  // namespace slicescope
