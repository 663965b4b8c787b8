#include "ui/capture/progress_page.h"

#include <QBoxLayout>
#include <QJsonArray>
#include <QJsonObject>
#include <QLabel>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QScrollBar>
#include <QTreeWidget>

#include "analysis/table/format.h"
#include "ui/capture/live_timeline.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

QString clockText(qint64 nanoseconds) {
    const qint64 seconds = (nanoseconds + 500'000'000) / 1'000'000'000;
    return QString("%1:%2").arg(seconds / 60).arg(seconds % 60, 2, 10, QChar('0'));
}

}  // namespace

ProgressPage::ProgressPage(CaptureKind kind)
    : state_(headingLabel()),
      totals_(plainLabel()),
      warnings_(bannerLabel(false)),
      shares_(new QTreeWidget),
      live_(new LiveTimeline),
      output_(new QPlainTextEdit) {
    state_->setObjectName("state");
    totals_->setObjectName("totals");
    warnings_->setObjectName("warnings");
    shares_->setObjectName("shares");
    shares_->setAccessibleName("Each process's use of the GPU");
    shares_->setHeaderLabels(
        {"Program", "PID", "GPU", "On the GPU, last second", "Kernels a second", "Source"});
    shares_->setRootIsDecorated(false);
    shares_->setSelectionMode(QAbstractItemView::NoSelection);
    int column = 0;
    for (const int width : {220, 80, 50, 260, 140}) {
        shares_->setColumnWidth(column++, width);
    }
    output_->setObjectName("output");
    output_->setReadOnly(true);
    output_->setTabChangesFocus(true);
    output_->setFont(QFont("monospace"));
    output_->setPlaceholderText("The commands have printed nothing yet.");
    auto* outputLabel = new QLabel("&Output:");
    outputLabel->setBuddy(output_);

    auto* rows = new QVBoxLayout(this);
    rows->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{state_, totals_, warnings_}) {
        rows->addWidget(widget);
    }
    shares_->setMaximumHeight(6 * fontMetrics().height());
    rows->addWidget(shares_);
    rows->addWidget(live_, 4);
    rows->addWidget(outputLabel);
    output_->setMaximumHeight(7 * fontMetrics().height());
    rows->addWidget(output_, 1);
    // An attached process prints where it always did.
    if (kind == CaptureKind::Attach) {
        outputLabel->hide();
        output_->hide();
    }
}

QString ProgressPage::liveFile() const { return live_->file(); }

void ProgressPage::reset() {
    live_->reset();
    showProgress({});
    warned_.clear();
    warnings_->hide();
    shownOutput_.clear();
    output_->clear();
}

void ProgressPage::showState(const QString& state) { state_->setText(state); }

void ProgressPage::showProgress(const QJsonObject& progress) {
    totals_->setText(QString("%1 elapsed  ·  %2  ·  %3 dropped")
                         .arg(clockText(progress["elapsed_ns"].toInteger()),
                              qt(counted(progress["events"].toInteger(), "event")),
                              qt(formatCount(progress["dropped"].toInteger()))));
    live_->refresh();
    const int scrolled = shares_->verticalScrollBar()->value();
    shares_->clear();
    for (const auto& process : progress["processes"].toArray()) {
        addShare(process.toObject());
    }
    if (shares_->topLevelItemCount() == 0) {
        (new QTreeWidgetItem(shares_, {"No process is being traced."}))->setFirstColumnSpanned(true);
    }
    shares_->doItemsLayout();
    shares_->verticalScrollBar()->setValue(scrolled);
}

/// Only the latest few, so that they cannot outgrow the screen.
void ProgressPage::warn(const QString& message) {
    constexpr qsizetype kShown = 3;
    warned_ << message;
    const qsizetype earlier = std::max<qsizetype>(warned_.size() - kShown, 0);
    warnings_->setText((earlier > 0 ? qt(counted(earlier, "earlier warning")) + ", then:\n" : "") +
                       warned_.mid(earlier).join('\n'));
    warnings_->setToolTip(plainTooltip(warned_.join('\n')));
    warnings_->show();
}

/// Holds still while someone reads further up, or selects.
void ProgressPage::showOutput(const QString& text) {
    QScrollBar& bar = *output_->verticalScrollBar();
    if (text != shownOutput_ && bar.value() == bar.maximum() && !output_->textCursor().hasSelection()) {
        shownOutput_ = text;
        output_->setPlainText(text);
        output_->moveCursor(QTextCursor::End);
        bar.setValue(bar.maximum());
    }
}

void ProgressPage::addShare(const QJsonObject& process) {
    const auto number = [&](const char* key) {
        return process[key].isDouble() ? QString::number(process[key].toInteger()) : "";
    };
    const QJsonValue share = process["on_gpu_share"];
    auto* item = new QTreeWidgetItem(
        shares_, {process["name"].toString(), number("pid"), number("gpu"), share.isDouble() ? "" : "unknown",
                  process["kernels"].isDouble() ? qt(formatCount(process["kernels"].toInteger())) : "unknown",
                  process["source"].toString()});
    if (share.isDouble()) {
        auto* bar = new QProgressBar;
        bar->setRange(0, 1000);
        bar->setValue(std::clamp(qRound(share.toDouble() * 1000), 0, 1000));
        bar->setFormat(qt(formatPercent(share.toDouble())));
        shares_->setItemWidget(item, 3, bar);
    }
}

}  // namespace slicescope
