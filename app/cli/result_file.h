#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "collector/events/events.h"

// The file that a command leaves: its name, and how the user hears of it.
namespace slicescope {

struct OutputArguments {
    std::string file;
    bool force = false;
    std::optional<Nanos> keepLast;
    bool speaksProtocol = false;
    /// Then any free name will do.
    bool hasDefaultName = false;
    std::size_t mostKeptBytes = std::size_t{1} << 30;
    /// Where the last seconds go, whenever no file is there. Empty for nowhere.
    std::string liveFile;
};

/// `spike.sscope`, `spike-2.sscope`, and so on, whichever is free first.
std::string firstFree(const std::filesystem::path& wanted);

/// Says that a file is written. On a board, delivers it to the machine that asked instead, and returns false.
bool announce(const std::string& file, const std::string& ending = "");

/// For --protocol. A writer would refuse too, but in terms of flags that the other end's user never sees.
void refuseToReplace(const OutputArguments& output);

/// The name of a trace that was given none.
std::string datedName();
std::string freeDatedName();

}  // namespace slicescope
