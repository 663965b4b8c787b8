#include "ui/capture/capture_dialog.h"

#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QPushButton>
#include <QShortcut>
#include <QTimer>

#include "analysis/table/format.h"
#include "collector/base/error.h"
#include "ui/capture/capture_form.h"
#include "ui/capture/progress_page.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

namespace slicescope {
namespace {

constexpr QSize kSize(1040, 660);
constexpr int kOutputPeriodMs = 250;

class CaptureDialog : public QDialog {
public:
    CaptureDialog(QWidget* parent, CaptureKind kind,
                  std::function<void(const std::filesystem::path&)> onTrace)
        : QDialog(parent),
          kind_(kind),
          onTrace_(std::move(onTrace)),
          form_(new CaptureForm(kind, *prompter_)),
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
            Invocation invocation = form_->invocation();
            if (const QString file = progress_->liveFile(); !file.isEmpty()) {
                invocation.arguments << "--live=" + file;
            }
            form_->remember();
            failure_->hide();
            progress_->reset();
            enter(Stage::Recording);
            if (invocation.host.isRemote()) {
                progress_->showState("Connecting to " + invocation.host.name + "…");
            }
            recordingState_ =
                invocation.host.isRemote() ? "Recording on " + invocation.host.name : "Recording";
            recorder_ = std::make_unique<RecorderClient>(
                invocation, *prompter_,
                RecorderClient::Handlers{std::bind_front(&CaptureDialog::receive, this),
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
            if (stage_ == Stage::Recording) {
                progress_->showState(recordingState_);
            }
        } else if (type == "fetching") {
            enter(Stage::Stopping);
            progress_->showState(QString("Fetching the trace: %1 of %2")
                                     .arg(qt(formatBytes(message["bytes"].toInteger())),
                                          qt(formatBytes(message["total_bytes"].toInteger()))));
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
    Prompter* prompter_ = new Prompter(this);
    CaptureForm* form_;
    ProgressPage* progress_;
    QLabel* failure_ = bannerLabel(true);
    QLabel* hint_ = quietLabel();
    QPushButton* action_ = new QPushButton;
    QPushButton* close_ = new QPushButton("Close");
    std::unique_ptr<RecorderClient> recorder_;
    Stage stage_ = Stage::Choosing;
    QString recordingState_;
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
