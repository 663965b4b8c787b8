#pragma once

#include <QString>
#include <filesystem>

#include "analysis/timeline/track.h"

class QWidget;

namespace slicescope {

/// Starts the user's editor on a line. A file that is not at its recorded path is looked for beside the
/// trace. Throws Error.
void openInEditor(const SourceLine& source, const std::filesystem::path& trace);

/// Lets the user choose the command, which is remembered.
void askForEditor(QWidget& parent);

}  // namespace slicescope
