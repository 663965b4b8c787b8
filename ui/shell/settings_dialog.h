#pragma once

#include "ui/common/document.h"

class QWidget;

namespace slicescope {

/// Asks for each process's frame marker, its deadline and whether to show it, and for what holds for the
/// whole trace. It starts on the deadline of `first`, which may be kNone, and deletes itself.
void askForSettings(QWidget& parent, const SharedDocument& document, ProcessId first,
                    const std::function<void(const Settings&)>& apply);

}  // namespace slicescope
