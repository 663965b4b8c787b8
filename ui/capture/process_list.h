#pragma once

#include <QWidget>
#include <memory>

#include "ui/capture/recorder_client.h"

class QJsonArray;
class QLabel;
class QTreeWidget;

namespace slicescope {

/// A machine's CUDA processes, to tick. It follows them only while it is shown.
class ProcessList : public QWidget {
public:
    explicit ProcessList(Prompter& prompter);

    /// Forgets the ticks, since the pids mean others there.
    void setHost(const HostChoice& host);
    /// Starts the listing anew.
    void follow();
    /// Throws Error with the remedy, and takes the focus, if there are none.
    QStringList tickedPids();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showProcesses(const QJsonArray& processes);

    Prompter& prompter_;
    HostChoice host_;
    QTreeWidget* processes_;
    QLabel* processNote_;
    std::unique_ptr<RecorderClient> lister_;
};

}  // namespace slicescope
