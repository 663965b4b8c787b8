#pragma once

#include <string>

#include "collector/events/catalog.h"

// What a Jetson is, and how it is set. `root` is put before every path.
namespace slicescope {

/// Such as "NVIDIA Jetson AGX Orin", or empty.
std::string boardModel(const std::string& root);
/// Such as "L4T 36.4.3 (JetPack 6)", or empty.
std::string l4tRelease(const std::string& root);

/// Notes `board`, `jetpack`, `power_mode` and `clock_limits`, each where it is known.
void addBoardFacts(const std::string& root, Catalog& catalog);

}  // namespace slicescope
