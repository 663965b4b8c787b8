#pragma once

#include <QWidget>

#include "ui/capture/capture_dialog.h"

class QJsonObject;
class QLabel;
class QPlainTextEdit;
class QTreeWidget;

namespace slicescope {

class LiveTimeline;

/// How a recording goes.
class ProgressPage : public QWidget {
public:
    explicit ProgressPage(CaptureKind kind);

    /// Where the recorder is to put the last seconds, or empty.
    QString liveFile() const;
    void reset();
    void showState(const QString& state);
    void showProgress(const QJsonObject& progress);
    void warn(const QString& message);
    void showOutput(const QString& text);

private:
    void addShare(const QJsonObject& process);

    QLabel* state_;
    QLabel* totals_;
    QLabel* warnings_;
    QTreeWidget* shares_;
    LiveTimeline* live_;
    QPlainTextEdit* output_;
    QStringList warned_;
    QString shownOutput_;
};

}  // namespace slicescope
