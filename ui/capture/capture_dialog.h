#pragma once

#include <filesystem>
#include <functional>

class QDialog;
class QWidget;

namespace slicescope {

enum class CaptureKind { Record, Attach };

/// Shows a dialog that deletes itself on closing. It closes when a trace is finished, and then calls
/// `onTrace`. If it is destroyed sooner, the recorder still closes its trace in good order.
QDialog* openCaptureDialog(QWidget* parent, CaptureKind kind,
                           std::function<void(const std::filesystem::path&)> onTrace);

}  // namespace slicescope
