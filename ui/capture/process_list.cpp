#include "ui/capture/process_list.h"

#include <QBoxLayout>
#include <QJsonArray>
#include <QLabel>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <map>

#include "collector/base/error.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

enum ProcessColumn { kName, kPid, kCommand };

class TickDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->palette = withVisibleTickBox(option->palette);
    }
};

}  // namespace

ProcessList::ProcessList(Prompter& prompter)
    : prompter_(prompter), processes_(new QTreeWidget), processNote_(quietLabel()) {
    processes_->setObjectName("processes");
    processes_->setHeaderLabels({"Program", "PID", "Command"});
    processes_->setItemDelegateForColumn(kName, new TickDelegate(processes_));
    processes_->setRootIsDecorated(false);
    processes_->setAllColumnsShowFocus(true);
    processes_->setColumnWidth(kName, 170);
    processes_->setColumnWidth(kPid, 80);
    connect(processes_, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item, int column) {
        if (column != kName) {
            item->setCheckState(kName, item->checkState(kName) == Qt::Checked ? Qt::Unchecked : Qt::Checked);
            // Space acts on the current cell.
            processes_->setCurrentItem(item, kName);
        }
    });
    auto* label = new QLabel("CUDA &processes:");
    label->setBuddy(processes_);
    processNote_->setObjectName("processNote");
    auto* rows = new QVBoxLayout(this);
    rows->setContentsMargins({});
    rows->setSpacing(6);
    rows->addWidget(label);
    rows->addWidget(processes_, 1);
    rows->addWidget(processNote_);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setFocusProxy(processes_);
}

void ProcessList::setHost(const HostChoice& host) {
    host_ = host;
    processes_->clear();
    if (isVisible()) {
        follow();
    }
}

void ProcessList::showEvent(QShowEvent* /*event*/) { follow(); }

/// Searching the processes must not disturb a recording.
void ProcessList::hideEvent(QHideEvent* /*event*/) { lister_.reset(); }

void ProcessList::follow() {
    processNote_->setText("Looking for CUDA processes…");
    const auto onMessage = [this](const QString& type, const QJsonObject& message) {
        if (type == "processes") {
            showProcesses(message["processes"].toArray());
        }
    };
    const auto onFailure = [this](const QString& cause) {
        processes_->clear();
        processNote_->setText(cause);
    };
    lister_ = std::make_unique<RecorderClient>(Invocation{.arguments = {"attach"}, .host = host_}, prompter_,
                                               RecorderClient::Handlers{onMessage, onFailure});
}

/// In place, so that ticks and the keyboard's position stay.
void ProcessList::showProcesses(const QJsonArray& processes) {
    std::map<qint64, QJsonObject> newcomers;
    for (const auto& entry : processes) {
        const QJsonObject process = entry.toObject();
        newcomers[process["pid"].toInteger()] = process;
    }
    for (int row = processes_->topLevelItemCount() - 1; row >= 0; --row) {
        const QTreeWidgetItem* item = processes_->topLevelItem(row);
        const auto found = newcomers.find(item->text(kPid).toLongLong());
        if (found != newcomers.end() && found->second.value("name") == item->text(kName)) {
            newcomers.erase(found);
        } else {
            delete item;
        }
    }
    for (const auto& [pid, process] : newcomers) {
        const QString command = process["command"].toString();
        auto* item =
            new QTreeWidgetItem(processes_, {process["name"].toString(), QString::number(pid), command});
        item->setCheckState(kName, Qt::Unchecked);
        item->setToolTip(kCommand, plainTooltip(command));
    }
    if (processes_->currentItem() == nullptr) {
        processes_->setCurrentItem(processes_->topLevelItem(0), kName);
    }
    if (!processes.isEmpty()) {
        processNote_->setText("Tick those to record. Each pauses briefly, and runs on afterwards.");
    } else if (host_.asRoot) {
        processNote_->setText("No process uses CUDA. Start one, and it appears here.");
    } else {
        processNote_->setText(QString("None of your processes uses CUDA. Start one, and it appears here. "
                                      "Other users' processes need") +
                              (host_.isRemote() ? " sudo." : ": sudo slicescope attach"));
    }
}

QStringList ProcessList::tickedPids() {
    QStringList pids;
    for (int row = 0; row < processes_->topLevelItemCount(); ++row) {
        if (const QTreeWidgetItem* item = processes_->topLevelItem(row);
            item->checkState(kName) == Qt::Checked) {
            pids << item->text(kPid);
        }
    }
    if (pids.isEmpty()) {
        processes_->setFocus();
        throw Error("There is nothing to attach to. Tick a process, with a click or Space.");
    }
    return pids;
}

}  // namespace slicescope
