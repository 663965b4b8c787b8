#include "ui/capture/capture_dialog.h"

#include <QBoxLayout>
#include <QDialog>
#include <QJsonArray>
#include <QLabel>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollBar>
#include <QShortcut>
#include <QTimer>
#include <QTreeWidget>

#include "analysis/report/format.h"
#include "collector/events/error.h"
#include "ui/capture/capture_form.h"
#include "ui/theme.h"

namespace slicescope {
namespace {

constexpr QSize kSize(940, 540);
constexpr int kOutputPeriodMs = 250;

QString clockText(qint64 nanoseconds) {
    const qint64 seconds = (nanoseconds + 500'000'000) / 1'000'000'000;
    return QString("%1:%2").arg(seconds / 60).arg(seconds % 60, 2, 10, QChar('0'));
}

/// How a recording goes.
class ProgressPage : public QWidget {
public:
    explicit ProgressPage(CaptureKind kind) {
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
        rows->addWidget(shares_, 2);
        rows->addWidget(outputLabel);
        rows->addWidget(output_, 3);
        // An attached process prints where it always did.
        if (kind == CaptureKind::Attach) {
            outputLabel->hide();
            output_->hide();
        }
    }

    void reset() {
        showProgress({});
        warned_.clear();
        warnings_->hide();
        shownOutput_.clear();
        output_->clear();
    }

    void showState(const QString& state) { state_->setText(state); }

    void showProgress(const QJsonObject& progress) {
        totals_->setText(QString("%1 elapsed  ·  %2  ·  %3 dropped")
                             .arg(clockText(progress["elapsed_ns"].toInteger()),
                                  qt(counted(progress["events"].toInteger(), "event")),
                                  qt(formatCount(progress["dropped"].toInteger()))));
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
    void warn(const QString& message) {
        constexpr qsizetype kShown = 3;
        warned_ << message;
        const qsizetype earlier = std::max<qsizetype>(warned_.size() - kShown, 0);
        warnings_->setText((earlier > 0 ? qt(counted(earlier, "earlier warning")) + ", then:\n" : "") +
                           warned_.mid(earlier).join('\n'));
        warnings_->setToolTip(plainTooltip(warned_.join('\n')));
        warnings_->show();
    }

    /// Holds still while someone reads further up, or selects.
    void showOutput(const QString& text) {
        QScrollBar& bar = *output_->verticalScrollBar();
        if (text != shownOutput_ && bar.value() == bar.maximum() && !output_->textCursor().hasSelection()) {
            shownOutput_ = text;
            output_->setPlainText(text);
            output_->moveCursor(QTextCursor::End);
            bar.setValue(bar.maximum());
        }
    }

private:
    void addShare(const QJsonObject& process) {
        const auto number = [&](const char* key) {
            return process[key].isDouble() ? QString::number(process[key].toInteger()) : "";
        };
        const QJsonValue share = process["on_gpu_share"];
        auto* item = new QTreeWidgetItem(
            shares_,
            {process["name"].toString(), number("pid"), number("gpu"), share.isDouble() ? "" : "unknown",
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

    QLabel* state_ = headingLabel();
    QLabel* totals_ = plainLabel();
    QLabel* warnings_ = bannerLabel(false);
    QTreeWidget* shares_ = new QTreeWidget;
    QPlainTextEdit* output_ = new QPlainTextEdit;
    QStringList warned_;
    QString shownOutput_;
};

class CaptureDialog : public QDialog {
public:
    CaptureDialog(QWidget* parent, CaptureKind kind,
                  std::function<void(const std::filesystem::path&)> onTrace)
        : QDialog(parent),
          kind_(kind),
          onTrace_(std::move(onTrace)),
          form_(new CaptureForm(kind)),
          progress_(new ProgressPage(kind)) {
        setWindowTitle(kind == CaptureKind::Record ? "Record" : "Attach");
        setAttribute(Qt::WA_DeleteOnClose);
        failure_->setObjectName("failure");
        action_->setObjectName("action");
        action_->setDefault(true);
        close_->setAutoDefault(false);
        auto* column = new QVBoxLayout(this);
        column->addWidget(form_, 1);
        column->addWidget(progress_, 1);
        column->addWidget(failure_);
        auto* buttons = new QHBoxLayout;
        column->addLayout(buttons);
        buttons->addWidget(hint_, 1);
        buttons->addWidget(action_);
        buttons->addWidget(close_);

        connect(action_, &QPushButton::clicked, this, &CaptureDialog::act);
        connect(close_, &QPushButton::clicked, this, &QDialog::reject);
        connect(new QShortcut(Qt::CTRL | Qt::Key_Return, this), &QShortcut::activated, action_,
                &QPushButton::click);
        auto* timer = new QTimer(this);
        connect(timer, &QTimer::timeout, this, [this] {
            if (recorder_) {
                progress_->showOutput(recorder_->output());
            }
        });
        timer->start(kOutputPeriodMs);
        enter(Stage::Choosing);
        resize(kSize);
    }

    /// Escape must not throw a recording away: the first one stops it, and only a second one leaves.
    void reject() override {
        if (stage_ == Stage::Recording) {
            act();
        } else {
            form_->remember();
            QDialog::reject();
        }
    }

private:
    enum class Stage { Choosing, Recording, Stopping, Failed };

    void act() {
        if (stage_ == Stage::Choosing) {
            start();
        } else if (stage_ == Stage::Recording) {
            recorder_->stop();
            enter(Stage::Stopping);
        } else if (stage_ == Stage::Failed) {
            recorder_.reset();
            enter(Stage::Choosing);
        }
    }

    void start() {
        try {
            const Invocation invocation = form_->invocation();
            form_->remember();
            failure_->hide();
            progress_->reset();
            enter(Stage::Recording);
            recorder_ = std::make_unique<RecorderClient>(
                invocation, RecorderClient::Handlers{std::bind_front(&CaptureDialog::receive, this),
                                                     std::bind_front(&CaptureDialog::fail, this)});
        } catch (const Error& error) {
            failure_->setText(error.what());
            failure_->show();
        }
    }

    void receive(const QString& type, const QJsonObject& message) {
        hasBegun_ |= type == "progress";
        if (type == "progress") {
            progress_->showProgress(message);
        } else if (type == "warning") {
            progress_->warn(message["message"].toString());
        } else if (type == "finished" && isVisible()) {
            accept();
            onTrace_(message["file"].toString().toStdString());
        }
    }

    /// Until a recording has begun, there are no warnings or output to read beside the cause.
    void fail(const QString& cause) {
        failure_->setText(qt(capitalised(cause.toStdString())));
        failure_->show();
        enter(hasBegun_ ? Stage::Failed : Stage::Choosing);
    }

    void enter(Stage stage) {
        const bool records = kind_ == CaptureKind::Record;
        stage_ = stage;
        (stage == Stage::Choosing ? static_cast<QWidget*>(progress_) : form_)->hide();
        (stage == Stage::Choosing ? static_cast<QWidget*>(form_) : progress_)->show();
        close_->setVisible(stage != Stage::Recording);
        action_->setEnabled(stage != Stage::Stopping);
        action_->setFocus();
        switch (stage) {
            case Stage::Choosing:
                hasBegun_ = false;
                action_->setText(records ? "&Record" : "&Attach");
                hint_->setText("Ctrl+Enter starts.");
                form_->focusFirstField();
                break;
            case Stage::Recording:
                progress_->showState("Recording");
                action_->setText("&Stop");
                hint_->setText(records ? "Stop ends the commands, and opens the trace."
                                       : "Stop opens the trace. The processes run on.");
                break;
            case Stage::Stopping:
                progress_->showState("Collecting the last events…");
                hint_->setText("If you close this, the trace is saved and not opened.");
                progress_->setFocus();
                break;
            case Stage::Failed:
                progress_->showState("The recording failed");
                action_->setText("&Back");
                hint_->setText(
                    records ? "Read the output, then go back to correct the commands, folder or options."
                            : "Go back to choose other processes or options.");
                break;
        }
    }

    const CaptureKind kind_;
    const std::function<void(const std::filesystem::path&)> onTrace_;
    CaptureForm* form_;
    ProgressPage* progress_;
    QLabel* failure_ = bannerLabel(true);
    QLabel* hint_ = quietLabel();
    QPushButton* action_ = new QPushButton;
    QPushButton* close_ = new QPushButton("Close");
    std::unique_ptr<RecorderClient> recorder_;
    Stage stage_ = Stage::Choosing;
    bool hasBegun_ = false;
};

}  // namespace

QDialog* openCaptureDialog(QWidget* parent, CaptureKind kind,
                           std::function<void(const std::filesystem::path&)> onTrace) {
    auto* dialog = new CaptureDialog(parent, kind, std::move(onTrace));
    dialog->show();
    return dialog;
}

}  // namespace slicescope
