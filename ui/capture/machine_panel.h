#pragma once

#include <QWidget>
#include <memory>

#include "ui/capture/capture_dialog.h"
#include "ui/capture/recorder_client.h"

class QLabel;
class QPlainTextEdit;

namespace slicescope {

/// What `doctor` says of the machine that is to record.
class MachinePanel : public QWidget {
public:
    MachinePanel(CaptureKind kind, Prompter& prompter, const std::function<void()>& checkAgain);

    void examine(const HostChoice& host, const QStringList& variables);

private:
    void showChecks(const QJsonObject& result);

    const CaptureKind kind_;
    Prompter& prompter_;
    /// As a sentence's subject.
    QString machine_;
    QLabel* verdict_;
    QPlainTextEdit* checks_;
    std::unique_ptr<RecorderClient> doctor_;
};

}  // namespace slicescope
