#pragma once

#include <QWidget>
#include <memory>

#include "ui/capture/capture_dialog.h"
#include "ui/capture/recorder_client.h"

class QCheckBox;
class QDoubleSpinBox;
class QFormLayout;
class QJsonArray;
class QLabel;
class QLayout;
class QLineEdit;
class QPlainTextEdit;
class QTreeWidget;

namespace slicescope {

/// What to record and how, beside what `doctor` says of the machine.
class CaptureForm : public QWidget {
public:
    explicit CaptureForm(CaptureKind kind);

    /// Throws Error with the remedy, and focuses the field, if an input is missing or unusable.
    Invocation invocation();
    /// For the next form of this kind. Ticks are never remembered.
    void remember() const;
    void focusFirstField();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void addCommandFields(QFormLayout& form);
    void addProcessList(QFormLayout& form);
    void addOptions(QFormLayout& form);
    QLayout* machineColumn();
    /// Restores the property, and has remember() save it.
    void keep(QWidget* field, const char* name, const char* property);

    void examineMachine();
    void showChecks(const QJsonObject& result);
    void showProcesses(const QJsonArray& processes);
    QStringList commandArguments();
    QStringList tickedPids();

    const CaptureKind kind_;
    QPlainTextEdit* commands_ = nullptr;
    QLineEdit* folder_ = nullptr;
    QPlainTextEdit* environment_ = nullptr;
    QTreeWidget* processes_ = nullptr;
    QLabel* processNote_ = nullptr;
    QDoubleSpinBox* duration_ = nullptr;
    QDoubleSpinBox* delay_ = nullptr;
    QCheckBox* light_ = nullptr;
    QLineEdit* file_ = nullptr;
    QCheckBox* overwrite_ = nullptr;
    QLabel* verdict_ = nullptr;
    QPlainTextEdit* checks_ = nullptr;
    std::vector<std::pair<QWidget*, const char*>> kept_;
    std::unique_ptr<RecorderClient> doctor_;
    std::unique_ptr<RecorderClient> lister_;
};

}  // namespace slicescope
